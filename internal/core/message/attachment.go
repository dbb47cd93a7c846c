package message

import (
	"cmp"
	"context"
	"slices"

	"github.com/google/uuid"

	"parley/internal/auth/caller"
	"parley/internal/core/file"
	"parley/internal/refusal"
)

// File describes an attachment. The list of them is sealed under the message's key. Each file has
// a key of its own in that list, so an edit or a forward need not seal it again.
type File = file.File

// Attachment is an open file and the message that it came with. It must be closed.
type Attachment struct {
	*file.Content
	Message Message
}

// OpenFile opens an attachment that the caller may read, or an upload of theirs, which has no message.
func OpenFile(ctx context.Context, me *caller.Caller, id uuid.UUID) (Attachment, error) {
	return OpenFileIn(ctx, me, id, uuid.Nil)
}

// OpenFileIn is OpenFile under the name that one message gives the file, unless that is zero.
func OpenFileIn(ctx context.Context, me *caller.Caller, id, message uuid.UUID) (opened Attachment, err error) {
	stored, err := file.Find(ctx, me, id)
	if err != nil {
		return opened, err
	}
	var f File
	if message = cmp.Or(message, stored.Message); message == uuid.Nil {
		f, err = stored.Upload(me)
	} else if opened.Message, err = Get(ctx, me, message); err == nil {
		f, err = opened.Message.file(id)
	}
	if err == nil {
		opened.Content, err = stored.Open(ctx, me, f)
	}
	return opened, err
}

func (m Message) file(id uuid.UUID) (File, error) {
	if at := slices.IndexFunc(m.Files, func(f File) bool { return f.ID == id }); at >= 0 {
		return m.Files[at], nil
	}
	return File{}, refusal.NoSuch("attachment")
}

// OpenAttachment opens a file that came with a message which the caller may read.
func OpenAttachment(ctx context.Context, me *caller.Caller, id uuid.UUID) (Attachment, error) {
	opened, err := OpenFile(ctx, me, id)
	if err == nil && opened.Message.ID == uuid.Nil {
		opened.Close()
		return Attachment{}, refusal.New(refusal.NotFound, "This is an upload that has not been sent.").Then("Attach it to a message first.")
	}
	return opened, err
}

// OpenAttachmentOrBody is OpenAttachment, except that a message's id gives its body as a text file.
func OpenAttachmentOrBody(ctx context.Context, me *caller.Caller, id uuid.UUID) (Attachment, error) {
	m, err := Get(ctx, me, id)
	if refusal.Is(err, refusal.NotFound) {
		return OpenAttachment(ctx, me, id)
	}
	return Attachment{Content: file.OfText(id, m.Body), Message: m}, err
}

// ReadFile returns all of a small file that is listed in a message.
func ReadFile(ctx context.Context, me *caller.Caller, f File) ([]byte, error) {
	content, err := file.Open(ctx, me, f)
	if err != nil {
		return nil, err
	}
	defer content.Close()
	return content.Bytes()
}
