// Package file stores and opens files, a chunk at a time.
//
// A file is sealed as it arrives, under a key of its own, and never changes. That key is in the
// file's description, which is sealed in its upload and then in each message that it is attached to.
// The chunks are in PostgreSQL or in a bucket. Either way, PostgreSQL says who may read each one.
package file

import (
	"slices"
	"strings"
	"unicode"

	"github.com/google/uuid"

	"parley/internal/input/plaintext"
	"parley/internal/refusal"
)

const (
	// MaxBytes is the size of the largest file.
	MaxBytes = 512 << 20

	maxNameChars   = 200
	maxInlineBytes = 32 << 20 // a page loads its pictures unasked
)

const (
	typeText   = "text/plain"
	typeBinary = "application/octet-stream"
)

// Field names are part of each ciphertext's associated data.
const (
	fieldUpload  = "upload"
	fieldDetails = "details"
)

// Only these are shown inline. SVG is absent because it can carry script.
var imageTypes = []string{"image/png", "image/jpeg", "image/gif", "image/webp"}

// File describes a file, and holds the key that opens it.
type File struct {
	ID   uuid.UUID `json:"id"`
	Name string    `json:"name"`
	Type string    `json:"type"` // judged from the bytes, never from the name
	Size int       `json:"size"`
	Key  []byte    `json:"key"`
}

// IsImage reports whether the file is safe to show inline.
func (f File) IsImage() bool { return slices.Contains(imageTypes, f.Type) && f.Size <= maxInlineBytes }

// IsText reports whether the file can be read as text.
func (f File) IsText() bool { return f.Type == typeText }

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

// CheckName returns a file's name without the space round it. It may be empty.
func CheckName(typed string) (string, error) { return plaintext.Line("file name", typed, maxNameChars) }

// TooLarge is the refusal for a file of more than MaxBytes.
func TooLarge(what string) error {
	return refusal.New(refusal.TooLarge, "%s is larger than the limit of %d MiB.", what, MaxBytes>>20).Then("Split or compress it.")
}
