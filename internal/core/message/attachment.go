package message

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/google/uuid"

	"parley/internal/auth/caller"
	"parley/internal/db"
	"parley/internal/input/plaintext"
	"parley/internal/keyring"
	"parley/internal/refusal"
)

// The limits on attachments.
const (
	MaxFiles        = 10
	MaxFileBytes    = 10 << 20
	MaxRequestBytes = 144 << 20 // all the files as base64, with room for the rest
	maxFileNameSize = 200
)

const (
	typeText   = "text/plain"
	typeBinary = "application/octet-stream"
)

// Only these are shown inline. SVG is absent because it can carry script.
var imageTypes = []string{"image/png", "image/jpeg", "image/gif", "image/webp"}

// Upload is a file to attach.
type Upload struct {
	Name string
	Data []byte
}

// File describes an attachment. The list of them is sealed under the message's key. Each file has
// a key of its own in that list, so an edit can give the message a fresh key without sealing them again.
type File struct {
	ID   uuid.UUID `json:"id"`
	Name string    `json:"name"`
	Type string    `json:"type"` // judged from the bytes, never from the name
	Size int       `json:"size"`
	Key  []byte    `json:"key"`
}

// IsImage reports whether the file is safe to show inline.
func (f File) IsImage() bool { return slices.Contains(imageTypes, f.Type) }

// SavedName cannot name a folder, hide the file, or disguise its extension.
func (f File) SavedName() string {
	name := strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) || strings.ContainsRune(`/\:*?"<>|`, r) {
			return '_'
		}
		return r
	}, f.Name)
	if strings.HasPrefix(name, ".") {
		return "_" + name
	}
	return name
}

// IsText reports whether the file is UTF-8 text.
func (f File) IsText() bool { return f.Type == typeText }

func (f File) field() string { return "attachment " + f.ID.String() }

func checkUploads(uploads []Upload) ([]Upload, error) {
	if len(uploads) > MaxFiles {
		return nil, refusal.New(refusal.TooLarge, "A message can have at most %d attachments.", MaxFiles).Then("Send the rest in another message.")
	}
	uploads = slices.Clone(uploads)
	for i, upload := range uploads {
		name, err := plaintext.Line("file name", upload.Name, maxFileNameSize)
		switch {
		case err != nil:
			return nil, err
		case name == "":
			return nil, refusal.New(refusal.Invalid, "Attachment %d has no name.", i+1)
		case len(upload.Data) > MaxFileBytes:
			return nil, refusal.New(refusal.TooLarge, "Attachment %d is larger than the limit of %d MiB.", i+1, MaxFileBytes>>20).Then("Split or compress it.")
		}
		if err := checkDimensions(i+1, upload.Data); err != nil && typeOf(upload.Data) != typeText {
			return nil, err
		}
		uploads[i].Name = name
	}
	return uploads, nil
}

func sealUploads(message uuid.UUID, uploads []Upload) (files []File, ids [][16]byte, sealed [][]byte) {
	for _, upload := range uploads {
		key := keyring.NewKey()
		file := File{ID: newID(), Name: upload.Name, Type: typeOf(upload.Data), Size: len(upload.Data), Key: key.Bytes()}
		files, ids = append(files, file), append(ids, file.ID)
		sealed = append(sealed, key.Seal(message, file.field(), upload.Data))
	}
	return files, ids, sealed
}

// Text comes first, since it can start with the letters that mark a GIF, and no picture is all text.
func typeOf(data []byte) string {
	if utf8.Valid(data) && bytes.IndexByte(data, 0) < 0 {
		return typeText
	}
	if sniffed := http.DetectContentType(data); slices.Contains(imageTypes, sniffed) {
		return sniffed
	}
	return typeBinary
}

// Attachment is a file with its bytes and the message that it came with.
type Attachment struct {
	File
	Data    []byte
	Message Message
}

// ReadAttachment opens a file, if the caller may read its message.
func ReadAttachment(ctx context.Context, me *caller.Caller, id uuid.UUID) (Attachment, error) {
	row, err := db.One[struct {
		Message uuid.UUID
		Sealed  []byte
	}](ctx, me.DB, "attachment", `SELECT message_id, sealed FROM attachments WHERE id = $1`, id)
	if err != nil {
		return Attachment{}, err
	}
	if err := me.Downloading(ctx, len(row.Sealed)); err != nil {
		return Attachment{}, err
	}
	m, err := Get(ctx, me, row.Message)
	if err != nil {
		return Attachment{}, err
	}
	at := slices.IndexFunc(m.Files, func(f File) bool { return f.ID == id })
	if at < 0 {
		return Attachment{}, refusal.NoSuch("attachment")
	}
	file := m.Files[at]
	key, err := keyring.KeyFrom(file.Key)
	if err != nil {
		return Attachment{}, err
	}
	data, err := key.Open(m.ID, file.field(), row.Sealed)
	if err != nil {
		return Attachment{}, fmt.Errorf("opening attachment %s: %w", id, err)
	}
	return Attachment{File: file, Data: data, Message: m}, nil
}

// ReadAttachmentOrBody is ReadAttachment, except that a message's id gives its body as a text file.
func ReadAttachmentOrBody(ctx context.Context, me *caller.Caller, id uuid.UUID) (Attachment, error) {
	m, err := Get(ctx, me, id)
	if refusal.Is(err, refusal.NotFound) {
		return ReadAttachment(ctx, me, id)
	}
	return Attachment{File: File{ID: id, Type: typeText, Size: len(m.Body)}, Data: []byte(m.Body), Message: m}, err
}
