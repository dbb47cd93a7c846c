package export

import (
	"context"
	"slices"
	"time"

	"github.com/google/uuid"
	lru "github.com/hashicorp/golang-lru/v2"

	"parley/internal/api"
	"parley/internal/core/message"
	"parley/internal/db"
	"parley/internal/refusal"
)

type exportedMessage struct {
	ID           uuid.UUID      `json:"id"`
	Thread       uuid.UUID      `json:"thread"`
	ReplyTo      uuid.UUID      `json:"reply_to,omitzero"`
	Project      string         `json:"project,omitempty"`
	SentAt       time.Time      `json:"sent_at"`
	Label        api.Label      `json:"label"`
	State        string         `json:"state"`
	Recipients   []recipient    `json:"recipients,omitempty"`
	WaitingFor   []string       `json:"in_requests_for,omitempty"`
	NoReply      bool           `json:"no_reply,omitempty"`
	Task         uuid.UUID      `json:"task,omitzero"`
	TaskState    string         `json:"task_state,omitempty"`
	SafetyScore  int            `json:"safety_score"`
	SafetyFlags  []string       `json:"safety_flags,omitempty"`
	Subject      string         `json:"subject,omitempty"`
	Body         string         `json:"body"`
	RejectReason string         `json:"reject_reason,omitempty"`
	Attachments  []exportedFile `json:"attachments,omitempty"`
}

// recipient is an address alone on a received message: how each answered is for the sender.
type recipient struct {
	To      string       `json:"to"`
	Outcome string       `json:"outcome,omitempty"`
	State   string       `json:"state,omitempty"`
	Code    refusal.Code `json:"code,omitempty"`
	Next    string       `json:"next,omitempty"`
}

// recipients takes a received message's from its thread, as the app does. The sender's own list
// would show, beside that, who refused.
func (e export) recipients(ctx context.Context, m message.Message, threads *lru.Cache[uuid.UUID, []string]) (list []recipient, err error) {
	for _, r := range m.Recipients {
		list = append(list, recipient{r.To, r.Outcome, r.State, r.Code, r.Next})
	}
	if m.Project != "" || m.Label.SpeaksFor == e.me.Address {
		return list, nil
	}
	addresses, known := threads.Get(m.Thread)
	if !known {
		if addresses, err = db.Value[[]string](ctx, e.me.DB, `SELECT (SELECT addresses FROM threads WHERE id = $1)`, m.Thread); err != nil {
			return nil, err
		}
		threads.Add(m.Thread, addresses)
	}
	if addresses == nil { // a request does not yet show its thread
		addresses = m.WaitingFor
	}
	for _, address := range addresses {
		if address != m.Label.Author {
			list = append(list, recipient{To: address})
		}
	}
	return list, nil
}

type exportedFile struct {
	Name string `json:"name"`
	Type string `json:"type"`
	Size int    `json:"size"`
	Path string `json:"path"`
}

func (e export) messages(ctx context.Context) error {
	threads, _ := lru.New[uuid.UUID, []string](messagesPerPage) // fails only for a size below 1
	return e.list("messages.json", func(add func(any) error) error {
		return e.eachMessage(ctx, false, func(m message.Message) error {
			if slices.ContainsFunc(m.Files, func(file message.File) bool { return !e.written[pathOf(file)] }) {
				return nil // it arrived after the export began
			}
			recipients, err := e.recipients(ctx, m, threads)
			if err != nil {
				return err
			}
			exported := exportedMessage{
				ID: m.ID, Thread: m.Thread, ReplyTo: m.ReplyTo, Project: m.Project, SentAt: m.SentAt, Label: m.Label, State: m.State,
				Recipients: recipients, WaitingFor: m.WaitingFor, NoReply: m.NoReply, Task: m.Task, TaskState: m.TaskState,
				SafetyScore: m.SafetyScore, SafetyFlags: m.SafetyFlags, Subject: m.Subject, Body: m.Body, RejectReason: m.RejectReason,
			}
			for _, file := range m.Files {
				exported.Attachments = append(exported.Attachments, exportedFile{file.Name, file.Type, file.Size, pathOf(file)})
			}
			return add(exported)
		})
	})
}
