package message

import (
	"bytes"
	"context"
	"errors"
	"io"

	"github.com/google/uuid"

	"parley/internal/auth/caller"
	"parley/internal/core/file"
	"parley/internal/refusal"
)

// ArrivingFile describes a file whose bytes follow its message.
type ArrivingFile struct {
	Name   string `json:"name"`
	Size   int64  `json:"size"`
	SHA256 []byte `json:"sha256"`
}

// AnswerUnread gives the answer to a message whose files are not wanted: a repeat, or one that the rules refuse.
func (r *Relay) AnswerUnread(ctx context.Context, a Arrival, files []ArrivingFile) (answer Answer, isWanted bool, err error) {
	for _, f := range files {
		a.Draft.Uploads = append(a.Draft.Uploads, Upload{Name: f.Name})
		a.FileBytes += f.Size
	}
	keyless, err := prepare(&a, nil)
	if err != nil {
		answer, err = refusedFor(err)
		return answer, false, err
	}
	results, err := callReceive(ctx, []*arriving{keyless})
	if err != nil {
		return Answer{}, false, err
	}
	return results[0].Answer, results[0].Needs != nil, nil
}

// ReceiveWithFiles is Receive for one message, whose files are read in turn from contents. Its author must have a credential.
func (r *Relay) ReceiveWithFiles(ctx context.Context, a Arrival, files []ArrivingFile, contents io.Reader) (Answer, error) {
	me := a.Author
	var made []uuid.UUID
	defer func() { file.Abandon(ctx, me, made...) }() // those that were not attached
	for _, f := range files {
		id, err := storeArriving(ctx, me, f, contents)
		if made = append(made, id); err == nil {
			a.Draft.Uploads = append(a.Draft.Uploads, Upload{ID: id})
			err = a.Draft.attached.addStored(ctx, me, Upload{ID: id})
		}
		if err != nil {
			return refusedFor(err)
		}
	}
	answers, err := r.Receive(ctx, []Arrival{a})
	if err != nil {
		return Answer{}, err
	}
	return answers[0], nil
}

func storeArriving(ctx context.Context, me *caller.Caller, f ArrivingFile, contents io.Reader) (uuid.UUID, error) {
	body := &promised{Reader: io.LimitReader(contents, f.Size), left: f.Size}
	stored, details, err := file.Upload(ctx, me, f.Name, body, f.Size)
	if body.isCut {
		err = refusal.New(refusal.Unavailable, "A file was cut short, or came too slowly.").Then("Send it again.")
	} else if err == nil && !bytes.Equal(details.Digest, f.SHA256) {
		err = refusal.New(refusal.Invalid, "A file is not the one that was signed for.")
	}
	return stored.ID, err
}

// promised notes whether a stream ended early. That is the link's fault, and no reason to refuse the message for good.
type promised struct {
	io.Reader
	left  int64
	isCut bool
}

func (p *promised) Read(into []byte) (int, error) {
	n, err := p.Reader.Read(into)
	p.left -= int64(n)
	p.isCut = p.isCut || err != nil && p.left > 0
	return n, err
}

// refusedFor makes an answer of a refusal that sending the message again would not cure.
func refusedFor(err error) (Answer, error) {
	if refused, ok := errors.AsType[*refusal.Error](err); ok && (refused.Code == refusal.Invalid || refused.Code == refusal.TooLarge) {
		return Answer{Refused: refused.Code}, nil
	}
	return Answer{}, err
}
