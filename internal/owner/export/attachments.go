package export

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"parley/internal/core/file"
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
func pathOf(f message.File) string {
	name := f.SavedName()
	name = strings.ToValidUTF8(name[max(0, len(name)-maxNameBytes):], "")
	return "attachments/" + strings.TrimRight(f.ID.String()+"-"+name, ". ")
}

func (e export) attachments(ctx context.Context) error {
	return e.eachMessage(ctx, true, func(m message.Message) error {
		for _, f := range m.Files {
			if e.written[pathOf(f)] {
				continue // it was forwarded
			}
			entry := entry{export: e, file: f}
			err := whenThereIsRoom(ctx, func() error { return entry.fill(ctx) })
			if refusal.Is(err, refusal.NotFound) && entry.out == nil {
				if _, err := message.Get(ctx, e.me, m.ID); refusal.Is(err, refusal.NotFound) {
					return nil // the message has expired or been deleted this moment
				}
			}
			if err != nil {
				return fmt.Errorf("attachment %s: %w", f.ID, err)
			}
			e.written[pathOf(f)] = true
		}
		return nil
	})
}

// entry is one file of the archive.
type entry struct {
	export export
	file   message.File
	out    io.Writer // nil until the file has been opened
	done   int64
}

// fill goes on from where its last call stopped.
func (e *entry) fill(ctx context.Context) error {
	content, err := file.Open(ctx, e.export.me, e.file)
	if err != nil {
		return err
	}
	defer content.Close()
	if e.out == nil {
		if e.out, err = e.export.create(pathOf(e.file), zip.Store); err != nil {
			return err
		}
	}
	if _, err := content.Seek(e.done, io.SeekStart); err != nil {
		return err
	}
	copied, err := io.Copy(e.out, content)
	e.done += copied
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
