package file

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"unicode/utf8"

	"github.com/google/uuid"

	"parley/internal/auth/caller"
	"parley/internal/bucket"
	"parley/internal/db"
	"parley/internal/keyring"
	"parley/internal/overload"
	"parley/internal/refusal"
)

// Stored is a file that the caller may read, before it is opened.
type Stored struct {
	// Message has the file, and the caller may read it. Of several it is the latest from someone else, so that
	// forwarding a file never makes it pass for one's own, or else the first. An upload has none.
	Message uuid.UUID

	id, sealedFor             uuid.UUID
	sealedFile, sealedDetails []byte
}

// Find looks for an attachment that the caller may read, or for an upload of theirs.
func Find(ctx context.Context, me *caller.Caller, id uuid.UUID) (Stored, error) {
	row, err := db.One[struct {
		Message, SealedFor        uuid.NullUUID
		SealedFile, SealedDetails []byte
	}](ctx, me.DB, "attachment", `
		SELECT coalesce((SELECT message_id FROM attachments a WHERE file_id = $1
		                 AND (SELECT author_id FROM messages WHERE id = a.message_id) <> $2 ORDER BY message_id DESC LIMIT 1),
		                (SELECT message_id FROM attachments WHERE file_id = $1 ORDER BY message_id LIMIT 1)),
		       sealed_for, (SELECT sealed_file FROM uploads WHERE file_id = $1), sealed_details
		FROM files WHERE id = $1`, id, me.Party)
	return Stored{row.Message.UUID, id, row.SealedFor.UUID, row.SealedFile, row.SealedDetails}, err
}

// Upload returns the description of a file that has no message yet.
func (s Stored) Upload(me *caller.Caller) (File, error) {
	return keyring.JSON[File](me.Vault.Open(s.id[:], fieldUpload, s.sealedFile))
}

// Content is an open file. It reads under the context that opened it, and must be closed.
type Content struct {
	File
	Details

	ctx    context.Context
	plain  io.ReadSeeker
	memory overload.Hold
}

// Open opens a file that is listed in a message.
func Open(ctx context.Context, me *caller.Caller, f File) (*Content, error) {
	stored, err := Find(ctx, me, f.ID)
	if err != nil {
		return nil, err
	}
	return stored.Open(ctx, me, f)
}

// Open opens the file with the key in its description. It fetches no chunk before the first read.
func (s Stored) Open(ctx context.Context, me *caller.Caller, f File) (_ *Content, err error) {
	key, err := keyring.KeyFrom(f.Key)
	if err != nil {
		return nil, err
	}
	c := &Content{File: f, ctx: ctx, memory: me.Downloading()}
	fetch := func(number, from, length int) ([]byte, error) {
		if err := c.reserve(2 * length); err != nil { // the driver has a copy
			return nil, err
		}
		return getChunk(ctx, me, f.ID, number, from, length)
	}
	if s.sealedFor == uuid.Nil {
		c.plain = &opener{fetch: fetch, key: f.Key, size: int64(f.Size)}
		if c.Details, err = keyring.JSON[Details](key.Open(f.ID, fieldDetails, s.sealedDetails)); err != nil {
			err = errDamaged
		}
	} else {
		err = c.openWhole(fetch, key, s.sealedFor)
	}
	if err != nil {
		c.Close()
		return nil, c.explain(err)
	}
	return c, nil
}

// openWhole opens a file as schema 15 stored it: one field of its first message.
func (c *Content) openWhole(fetch fetcher, key *keyring.Key, message uuid.UUID) error {
	sealed, err := fetch(0, 0, c.Size+wholeOverhead)
	if err != nil {
		return err
	}
	data, err := key.Open(message, "attachment "+c.ID.String(), sealed)
	if err != nil {
		return errDamaged
	}
	inspector := newInspector()
	inspector.add(data)
	c.Type, c.Details = inspector.finish()
	c.plain = bytes.NewReader(data)
	return nil
}

// OfText lets a text that is not stored as a file, such as a body, be read like one.
func OfText(id uuid.UUID, text string) *Content {
	details := Details{Text: textIndex{Chars: utf8.RuneCountInString(text)}}
	return &Content{File: File{ID: id, Type: typeText, Size: len(text)}, Details: details, plain: strings.NewReader(text)}
}

func (c *Content) Read(into []byte) (int, error) {
	n, err := c.plain.Read(into)
	return n, c.explain(err)
}

// Seek counts in bytes.
func (c *Content) Seek(offset int64, whence int) (int64, error) { return c.plain.Seek(offset, whence) }

// Bytes reads the whole file, which counts against the node's memory until Close.
func (c *Content) Bytes() ([]byte, error) {
	if err := c.reserve(c.Size); err != nil {
		return nil, err
	}
	if _, err := c.Seek(0, io.SeekStart); err != nil {
		return nil, err
	}
	data := make([]byte, c.Size)
	_, err := io.ReadFull(c, data)
	return data, err
}

func (c *Content) reserve(size int) error {
	if size <= overload.LargeBytes {
		return nil
	}
	return c.memory.Cover(int64(size))
}

// Close gives back the memory that the file was counted for.
func (c *Content) Close() { c.memory.Release() }

func (c *Content) explain(err error) error {
	if !errors.Is(err, errDamaged) && !errors.Is(err, bucket.ErrMissing) {
		return err
	}
	slog.ErrorContext(c.ctx, "a stored file is damaged", "error", fmt.Errorf("file %s: %w", c.ID, err))
	return refusal.New(refusal.Unavailable, "This file is damaged on the server.").Then("Ask its sender for it again, and tell the server's operator.")
}
