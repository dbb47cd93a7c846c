package message

import (
	"context"

	"parley/internal/auth/caller"
	"parley/internal/core/file"
	"parley/internal/core/screen"
)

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
