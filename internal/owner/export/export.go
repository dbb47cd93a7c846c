// Package export writes all that a person can read as one archive.
package export

import (
	"archive/zip"
	"context"
	"io"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"parley/internal/auth/caller"
	"parley/internal/core/message"
	"parley/internal/db"
	"parley/internal/jsonio"
)

const (
	exportFormat    = 1
	messagesPerPage = 200
)

type export struct {
	gate    *caller.Gate
	me      *caller.Caller
	archive *zip.Writer
	written map[string]bool // the paths of attachments
}

// Write streams a zip of all that a person can read. It reads as they do, under the row policies.
func Write(ctx context.Context, gate *caller.Gate, me *caller.Caller, out io.Writer) error {
	e := export{gate, me, zip.NewWriter(out), map[string]bool{}}
	// Mail comes and goes meanwhile. With the files first, every path in messages.json is in the archive.
	for _, part := range []func(context.Context) error{e.account, e.activity, e.attachments, e.messages} {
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
	separator := " "
	if err := fill(func(item any) error {
		if _, err := io.WriteString(file, separator); err != nil {
			return err
		}
		separator = ","
		return jsonio.WriteLine(file, item, jsontext.EscapeForHTML(false))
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
