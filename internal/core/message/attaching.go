package message

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"github.com/google/uuid"

	"parley/internal/auth/caller"
	"parley/internal/core/file"
	"parley/internal/core/screen"
	"parley/internal/refusal"
)

// The limits on attachments.
const (
	MaxFiles        = 10
	MaxFileBytes    = 10 << 20  // of a file inside a call; an uploaded one may have file.MaxBytes
	MaxRequestBytes = 144 << 20 // all the files as base64, with room for the rest
)

// Upload is a file to attach: a name and its bytes, or the id of an upload or of an attachment
// that the sender may read. Beside an id, a name replaces the file's own, which is the one in Message if that is set.
type Upload struct {
	ID      uuid.UUID
	Message uuid.UUID
	Name    string
	Data    []byte
}

func checkUploads(uploads []Upload) (checked []Upload, err error) {
	if len(uploads) > MaxFiles {
		return nil, refusal.New(refusal.TooLarge, "A message can have at most %d attachments.", MaxFiles).Then("Send the rest in another message.")
	}
	for i, upload := range uploads {
		switch upload.Name, err = file.CheckName(upload.Name); {
		case err != nil:
			return nil, err
		case upload.ID != uuid.Nil && slices.ContainsFunc(checked, func(u Upload) bool { return u.ID == upload.ID }):
			continue
		case upload.ID == uuid.Nil && upload.Name == "":
			return nil, refusal.New(refusal.Invalid, "Attachment %d has no name.", i+1)
		case len(upload.Data) > MaxFileBytes:
			return nil, refusal.New(refusal.TooLarge, "Attachment %d is larger than the limit of %d MiB for a file inside a call.", i+1, MaxFileBytes>>20).
				Then("Upload it first, and attach it by its id. Then it may have %d MiB.", file.MaxBytes>>20)
		}
		checked = append(checked, upload)
	}
	return checked, nil
}

// attached is a draft's files once they are stored, with what the checks on a message need of them.
type attached struct {
	files      []File
	digests    [][]byte
	credential string     // the kind of the first that any file holds
	flags      screen.Set // those that the start of any text raises
	data       []string   // the strings in those that are structured data
}

func (a *attached) add(f File, details file.Details, data []byte) {
	a.files, a.digests = append(a.files, f), append(a.digests, details.Digest)
	a.flags |= details.Flags
	if a.credential = cmp.Or(a.credential, details.Credential); isShownAsData(f) {
		a.data = append(a.data, stringsIn(data))
	}
}

func (a *attached) ids() (ids []uuid.UUID) {
	for _, f := range a.files {
		ids = append(ids, f.ID)
	}
	return ids
}

// sendWithFiles is the one way of attaching. A file inside the call becomes an upload first, so the
// database is only ever given ids, and decides whether the sender may attach each.
func (r *Relay) sendWithFiles(ctx context.Context, me *caller.Caller, d Draft) (Receipt, error) {
	var made []uuid.UUID
	var unstored error
	defer func() {
		if made != nil {
			file.Abandon(ctx, me, made...) // after a refusal or a retry they are still uploads
		}
	}()
	for i, upload := range d.Uploads {
		if upload.ID != uuid.Nil {
			if err := d.attached.addStored(ctx, me, upload); err != nil {
				return Receipt{}, aboutAttachment(i+1, err)
			}
			continue
		}
		if unstored == nil {
			f, details, err := file.Upload(ctx, me, upload.Name, bytes.NewReader(upload.Data), int64(len(upload.Data)))
			if unstored = aboutAttachment(i+1, err); err == nil {
				made = append(made, f.ID)
				d.attached.add(f, details, upload.Data)
				continue
			}
		}
		if d.Key == "" {
			return Receipt{}, unstored
		}
		// A retry must get its first result even if the quota is now full or the store is down.
		// Anything else is refused, since there is no such file.
		digest := sha256.Sum256(upload.Data)
		d.attached.add(File{ID: newID(), Name: upload.Name}, file.Details{Digest: digest[:]}, nil)
	}
	receipt, err := r.send(ctx, me, d)
	if unstored != nil && refusal.Is(err, refusal.NotFound) {
		err = unstored
	}
	return receipt, err
}

func (a *attached) addStored(ctx context.Context, me *caller.Caller, upload Upload) error {
	opened, err := OpenFileIn(ctx, me, upload.ID, upload.Message)
	if err != nil {
		return err
	}
	defer opened.Close()
	opened.Name = cmp.Or(upload.Name, opened.Name)
	return a.addOpened(opened.Content)
}

func (a *attached) addOpened(opened *file.Content) (err error) {
	var data []byte
	if isShownAsData(opened.File) {
		if data, err = opened.Bytes(); err != nil {
			return err
		}
	}
	a.add(opened.File, opened.Details, data)
	return nil
}

// aboutAttachment says which of a message's files a refusal is about.
func aboutAttachment(number int, err error) error {
	refused, ok := errors.AsType[*refusal.Error](err)
	switch {
	case ok && refused.Code == refusal.NotFound:
		return refusal.New(refusal.NotFound, "Attachment %d is not an upload of yours or a file that you can read.", number).
			Then("Check its id. An upload that is not sent goes after a day.")
	case ok && refused.Code == refusal.TooLarge:
		numbered := *refused
		numbered.Message = fmt.Sprintf("Attachment %d: %s", number, refused.Message)
		return &numbered
	}
	return err
}
