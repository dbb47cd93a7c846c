package export

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"parley/internal/core/message"
	"parley/internal/refusal"
)

const (
	maxNameBytes = 200 // with the id before it, within what file systems allow
	// An export waits this long for other downloads to leave room for its next file.
	roomPatience = 45 * time.Second
	roomInterval = 100 * time.Millisecond
)

// pathOf starts the name with the id, so that no two are alike and none is a device's, such as NUL.
func pathOf(file message.File) string {
	name := file.SavedName()
	name = strings.ToValidUTF8(name[max(0, len(name)-maxNameBytes):], "")
	return "attachments/" + strings.TrimRight(file.ID.String()+"-"+name, ". ")
}

func (e export) attachments(ctx context.Context) error {
	return e.eachMessage(ctx, true, func(m message.Message) error {
		for _, file := range m.Files {
			err := whenThereIsRoom(ctx, func() error { return e.attachment(ctx, file) })
			if refusal.Is(err, refusal.NotFound) {
				if _, err := message.Get(ctx, e.me, m.ID); refusal.Is(err, refusal.NotFound) {
					return nil // the message has expired or been deleted this moment
				}
			}
			if err != nil {
				return fmt.Errorf("attachment %s: %w", file.ID, err)
			}
		}
		return nil
	})
}

func (e export) attachment(ctx context.Context, file message.File) error {
	// A file counts against the account's downloads until its context ends.
	ctx, release := context.WithCancel(ctx)
	defer release()
	attachment, err := message.ReadAttachment(ctx, e.me, file.ID)
	if err != nil {
		return err
	}
	out, err := e.create(pathOf(file), zip.Store)
	if err != nil {
		return err
	}
	e.written[file.ID] = true
	_, err = out.Write(attachment.Data)
	return err
}

// whenThereIsRoom repeats work that is refused for overload, since a download cannot be resumed.
func whenThereIsRoom(ctx context.Context, work func() error) error {
	for deadline := time.Now().Add(roomPatience); ; {
		err := work()
		if refused, ok := errors.AsType[*refusal.Error](err); !ok || !refused.Overload || time.Now().After(deadline) {
			return err
		}
		select {
		case <-time.After(roomInterval):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
