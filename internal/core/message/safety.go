package message

import (
	"bytes"
	"context"
	"encoding/json"
	"regexp"
	"strings"
	"unicode/utf8"

	"parley/internal/auth/caller"
	"parley/internal/core/screen"
	"parley/internal/input/plaintext"
)

var dataName = regexp.MustCompile(`^data(-[0-9]+)?\.json$`)

// IsData reports whether an attachment of this name is structured data, which an A2A caller is
// handed as part of the message itself.
func IsData(name string) bool { return dataName.MatchString(name) }

// screenContent scores all that a reader is shown without asking for it.
func screenContent(subject, body string, uploads []Upload) screen.Result {
	texts := []string{subject, body}
	for _, upload := range uploads {
		texts = append(texts, upload.Name)
		if IsData(upload.Name) {
			texts = append(texts, stringsIn(upload.Data))
		}
	}
	return screen.Texts(texts...)
}

// screenAgain scores m as it would be with another subject and body.
func (m Message) screenAgain(ctx context.Context, me *caller.Caller, subject, body string) (screen.Result, error) {
	uploads := make([]Upload, len(m.Files))
	for i, file := range m.Files {
		if uploads[i].Name = file.Name; IsData(file.Name) {
			attachment, err := ReadAttachment(ctx, me, file.ID)
			if err != nil {
				return screen.Result{}, err
			}
			uploads[i].Data = attachment.Data
		}
	}
	return screenContent(subject, body, uploads), nil
}

// credentialIn names the first kind of credential in a message. Every file is searched, because a
// log with one stray byte is still a log.
func credentialIn(subject, body string, uploads []Upload) string {
	texts := []string{subject, body}
	for _, upload := range uploads {
		texts = append(texts, upload.Name, string(upload.Data))
		if !utf8.Valid(upload.Data) {
			decoded, _ := plaintext.FromFile(upload.Data)
			texts = append(texts, decoded)
		}
		if IsData(upload.Name) {
			texts = append(texts, stringsIn(upload.Data))
		}
	}
	for _, text := range texts {
		if kind := screen.Credential(text); kind != "" {
			return kind
		}
	}
	return ""
}

// stringsIn returns the names and strings of a JSON value, a line each, with their escapes undone.
func stringsIn(data []byte) string {
	if !json.Valid(data) {
		return string(data)
	}
	var all strings.Builder
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber() // a number out of range must not end the scan
	for token, err := decoder.Token(); err == nil; token, err = decoder.Token() {
		if text, ok := token.(string); ok {
			all.WriteString(text)
			all.WriteByte('\n')
		}
	}
	return all.String()
}
