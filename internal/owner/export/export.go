// Package export writes all that a person can read as one archive.
package export

import (
	"archive/zip"
	"context"
	"encoding/json"
	"io"
	"strings"
	"time"

	"github.com/google/uuid"

	"parley/internal/api"
	"parley/internal/auth/caller"
	"parley/internal/core/message"
	"parley/internal/db"
	"parley/internal/refusal"
)

const (
	exportFormat    = 1
	messagesPerPage = 200
	maxNameBytes    = 200 // with the id before it, within what file systems allow
)

type export struct {
	gate    *caller.Gate
	me      *caller.Caller
	archive *zip.Writer
}

// Write streams a zip of all that a person can read. It reads as they do, under the row policies.
func Write(ctx context.Context, gate *caller.Gate, me *caller.Caller, out io.Writer) error {
	e := export{gate, me, zip.NewWriter(out)}
	for _, part := range []func(context.Context) error{e.account, e.activity, e.messages, e.attachments} {
		if err := part(ctx); err != nil {
			return err // with no directory at its end, the zip cannot pass for a whole one
		}
	}
	return e.archive.Close()
}

func (e export) create(name string, method uint16) (io.Writer, error) {
	return e.archive.CreateHeader(&zip.FileHeader{Name: name, Method: method, Modified: time.Now()})
}

// list writes a file that is a JSON array, with one item a line.
func (e export) list(name string, fill func(add func(item any) error) error) error {
	file, err := e.create(name, zip.Deflate)
	if err != nil {
		return err
	}
	if _, err := io.WriteString(file, "[\n"); err != nil {
		return err
	}
	encoder, separator := json.NewEncoder(file), " "
	encoder.SetEscapeHTML(false)
	if err := fill(func(item any) error {
		if _, err := io.WriteString(file, separator); err != nil {
			return err
		}
		separator = ","
		return encoder.Encode(item)
	}); err != nil {
		return err
	}
	_, err = io.WriteString(file, "]\n")
	return err
}

// eachMessage visits the account's messages and then each project's, oldest first.
func (e export) eachMessage(ctx context.Context, onlyWithFiles bool, visit func(message.Message) error) error {
	vaults, err := e.me.Vaults(ctx)
	for _, vault := range vaults {
		for after := uuid.Nil; ; {
			keys, err := db.Rows[struct {
				ID     uuid.UUID
				Wanted bool
			}](ctx, e.me.DB, `
				SELECT message_id, NOT $3 OR EXISTS (SELECT FROM messages WHERE id = message_id AND sealed_files IS NOT NULL OFFSET 0)
				FROM message_keys WHERE vault_id = $1 AND message_id > $2 ORDER BY message_id LIMIT $4`, vault.ID, after, onlyWithFiles, messagesPerPage)
			if err != nil {
				return err
			} else if len(keys) == 0 {
				break
			}
			var ids []uuid.UUID
			for _, key := range keys {
				if after = key.ID; key.Wanted {
					ids = append(ids, key.ID)
				}
			}
			messages, err := message.GetAll(ctx, e.me, ids)
			if err != nil {
				return err
			}
			for _, m := range messages {
				if err := visit(m); err != nil {
					return err
				}
			}
		}
	}
	return err
}

type exportedMessage struct {
	ID           uuid.UUID       `json:"id"`
	Thread       uuid.UUID       `json:"thread"`
	ReplyTo      uuid.UUID       `json:"reply_to,omitzero"`
	Project      string          `json:"project,omitempty"`
	SentAt       time.Time       `json:"sent_at"`
	Label        api.Label       `json:"label"`
	State        string          `json:"state"`
	Recipients   []api.Recipient `json:"recipients,omitempty"`
	WaitingFor   []string        `json:"in_requests_for,omitempty"`
	NoReply      bool            `json:"no_reply,omitempty"`
	Task         uuid.UUID       `json:"task,omitzero"`
	TaskState    string          `json:"task_state,omitempty"`
	SafetyScore  int             `json:"safety_score"`
	SafetyFlags  []string        `json:"safety_flags,omitempty"`
	Subject      string          `json:"subject,omitempty"`
	Body         string          `json:"body"`
	RejectReason string          `json:"reject_reason,omitempty"`
	Attachments  []exportedFile  `json:"attachments,omitempty"`
}

type exportedFile struct {
	Name string `json:"name"`
	Type string `json:"type"`
	Size int    `json:"size"`
	Path string `json:"path"`
}

func (e export) messages(ctx context.Context) error {
	return e.list("messages.json", func(add func(any) error) error {
		return e.eachMessage(ctx, false, func(m message.Message) error {
			exported := exportedMessage{
				ID: m.ID, Thread: m.Thread, ReplyTo: m.ReplyTo, Project: m.Project, SentAt: m.SentAt, Label: m.Label, State: m.State,
				Recipients: m.Recipients, WaitingFor: m.WaitingFor, NoReply: m.NoReply, Task: m.Task, TaskState: m.TaskState,
				SafetyScore: m.SafetyScore, SafetyFlags: m.SafetyFlags, Subject: m.Subject, Body: m.Body, RejectReason: m.RejectReason,
			}
			for _, file := range m.Files {
				exported.Attachments = append(exported.Attachments, exportedFile{file.Name, file.Type, file.Size, pathOf(file)})
			}
			return add(exported)
		})
	})
}

// pathOf starts the name with the id, so that no two are alike and none is a device's, such as NUL.
func pathOf(file message.File) string {
	name := file.SavedName()
	name = strings.ToValidUTF8(name[max(0, len(name)-maxNameBytes):], "")
	return "attachments/" + strings.TrimRight(file.ID.String()+"-"+name, ". ")
}

func (e export) attachments(ctx context.Context) error {
	return e.eachMessage(ctx, true, func(m message.Message) error {
		for _, file := range m.Files {
			attachment, err := message.ReadAttachment(ctx, e.me, file.ID)
			if refusal.Is(err, refusal.NotFound) {
				continue // it has expired this moment
			} else if err != nil {
				return err
			}
			out, err := e.create(pathOf(file), zip.Store)
			if err != nil {
				return err
			}
			if _, err := out.Write(attachment.Data); err != nil {
				return err
			}
		}
		return nil
	})
}
