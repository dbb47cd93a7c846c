package message

import (
	"bytes"
	"context"
	"encoding/json"
	"regexp"
	"strings"

	"parley/internal/auth/caller"
	"parley/internal/core/file"
	"parley/internal/core/screen"
)

var dataName = regexp.MustCompile(`^data(-[0-9]+)?\.json$`)

// IsData reports whether an attachment of this name is structured data, which an A2A caller is
// handed as part of the message itself.
func IsData(name string) bool { return dataName.MatchString(name) }

// A larger one is only ever a link.
func isShownAsData(f File) bool { return IsData(f.Name) && f.Size <= MaxFileBytes }

// textsOf lists all that a reader is shown without asking for it.
func textsOf(subject, body string, a attached) []string {
	texts := append([]string{subject, body}, a.data...)
	for _, f := range a.files {
		texts = append(texts, f.Name)
	}
	return texts
}

func screenContent(subject, body string, a attached) screen.Result {
	return (screen.Find(textsOf(subject, body, a)...) | a.flags).Result()
}

// screenAgain scores m as it would be with another subject and body.
func (m Message) screenAgain(ctx context.Context, me *caller.Caller, subject, body string) (screen.Result, error) {
	var a attached
	for _, f := range m.Files {
		opened, err := file.Open(ctx, me, f)
		if err == nil {
			err = a.addOpened(opened)
			opened.Close()
		}
		if err != nil {
			return screen.Result{}, err
		}
	}
	return screenContent(subject, body, a), nil
}

// credentialIn names the first kind of credential in a message. Each file was searched as it arrived.
func credentialIn(subject, body string, a attached) string {
	for _, text := range textsOf(subject, body, a) {
		if kind := screen.Credential(text); kind != "" {
			return kind
		}
	}
	return a.credential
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
