package peer

import (
	"context"
	"io"
	"slices"
	"time"

	"parley/internal/auth/caller"
	"parley/internal/core/message"
	"parley/internal/input/address"
)

// Visitor is a server whose signature has been checked.
type Visitor struct {
	token  token
	scheme string
}

// Host is the server's name.
func (v Visitor) Host() string { return v.token.From }

// Identify checks a request's token. It reads no body, and calls no server that is not let in.
func (e *Exchange) Identify(ctx context.Context, signature string) (v Visitor, err error) {
	if v.token, err = readToken(signature, e.host(), time.Now()); err != nil {
		return Visitor{}, err
	}
	if err := e.door.Call(ctx, &v.scheme, "peer_scheme($1)", v.Host()); err != nil {
		return Visitor{}, err
	}
	if err := e.verify(ctx, v, keyLifetime); err != nil {
		return Visitor{}, err
	}
	return v, nil
}

func (e *Exchange) verify(ctx context.Context, v Visitor, maxKeyAge time.Duration) error {
	keys, err := e.keys.keysOf(ctx, v.scheme, v.Host(), v.token.keyID(), maxKeyAge)
	if err == nil && !v.token.isSignedBy(keys) {
		return errBadSignature
	}
	return err
}

// Receive takes a visitor's letters in order. files has the bytes that follow the envelope. After an
// error some may have been stored, and those get their first answer when they are sent again.
func (e *Exchange) Receive(ctx context.Context, v Visitor, envelope []byte, files io.Reader) (Answers, error) {
	if digestOf(envelope) != v.token.Digest {
		return Answers{}, errBadSignature
	}
	parsed, err := ParseEnvelope(envelope)
	if err != nil {
		return Answers{}, err
	}
	if len(parsed.Letters) == 0 { // a check of the link, which includes the way back
		if err := e.verify(ctx, v, 0); err != nil {
			return Answers{}, err
		}
	}
	d := delivery{Exchange: e, letters: parsed.Letters, answers: make([]message.Answer, len(parsed.Letters))}
	var authors, named []string
	var fileBytes int64
	for i, l := range d.letters {
		fileBytes += l.fileBytes()
		if d.answers[i].Refused = l.Check(v.Host(), e.host()); d.answers[i].Refused == "" {
			authors = append(authors, l.From)
			named = append(named, slices.DeleteFunc(slices.Clone(l.To), func(to string) bool { return address.HostOf(to) == e.host() })...)
		}
	}
	if err := e.door.Call(ctx, nil, "count_letters($1, $2, $3)", v.Host(), len(d.letters), fileBytes); err != nil {
		return Answers{}, err
	}
	if d.authors, d.missing, err = e.gate.FindStandIns(ctx, e.door, distinct(authors), distinct(named)); err != nil {
		return Answers{}, err
	}
	if err := d.deliver(ctx, files); err != nil {
		return Answers{}, err
	}
	// A sender that is still writing might never see the answer.
	_, _ = io.CopyN(io.Discard, files, fileBytes)
	return Answers{d.answers}, nil
}

func distinct(texts []string) []string { return slices.Compact(slices.Sorted(slices.Values(texts))) }

// maxRun is how many messages are stored in one transaction.
const maxRun = 25

// delivery is one request's letters on their way in.
type delivery struct {
	*Exchange
	letters []Letter
	answers []message.Answer
	authors map[string]*caller.Caller
	missing []string // addresses that have no stand-in
	run     []int    // plain messages in different threads, which are stored together
	later   []string // threads that are not here yet
}

func (d *delivery) hasNewAddress(l Letter) bool {
	return slices.Contains(d.missing, l.From) || slices.ContainsFunc(l.To, func(to string) bool { return slices.Contains(d.missing, to) })
}

func (d *delivery) deliver(ctx context.Context, files io.Reader) (err error) {
	for i, l := range d.letters {
		if d.answers[i].Refused != "" {
			continue
		}
		isPlain := l.Kind == kindMessage && l.State == "" && l.Task == "" && len(l.Files) == 0 && !d.hasNewAddress(l)
		if !isPlain || len(d.run) == maxRun || slices.ContainsFunc(d.run, func(j int) bool { return d.letters[j].Thread == l.Thread }) {
			if err := d.storeRun(ctx); err != nil {
				return err
			}
		}
		switch {
		case l.Kind != kindMessage:
			d.answers[i], err = d.hear(ctx, l)
		case slices.Contains(d.later, l.Thread): // its opening may have come since, but this must not overtake
			d.answers[i].Later = true
		case len(l.Files) > 0:
			d.answers[i], err = d.storeWithFiles(ctx, l, files)
		default:
			if d.run = append(d.run, i); !isPlain {
				err = d.storeRun(ctx)
			}
		}
		if err != nil {
			return err
		}
	}
	return d.storeRun(ctx)
}

func (d *delivery) hear(ctx context.Context, l Letter) (answer message.Answer, err error) {
	me := d.authors[l.From]
	heard := Letter{ID: l.ID, Kind: l.Kind, To: d.asSeenHere(l.To), Message: l.Message, Task: l.Task, State: l.State, Session: l.Session}
	if !d.hasNewAddress(l) {
		err = me.DB.Call(ctx, &answer, "hear($1)", heard)
		return answer, err
	}
	var answers [1]message.Answer
	err = d.door.Call(ctx, &answers, "receive_with_new_addresses($1, $2, $3, NULL, NULL)", l.From, me.DB.Proof(), heard)
	return answers[0], err
}

// storeWithFiles reads no file that is not wanted. One that is needs its author's stand-in first.
func (d *delivery) storeWithFiles(ctx context.Context, l Letter, files io.Reader) (message.Answer, error) {
	answer, isWanted, err := d.relay.AnswerUnread(ctx, d.arrivalOf(l), l.Files)
	if isWanted && slices.Contains(d.missing, l.From) {
		d.authors, err = d.gate.StandIns(ctx, d.door, address.HostOf(l.From), []string{l.From})
	}
	if !isWanted || err != nil {
		return answer, err
	}
	return d.relay.ReceiveWithFiles(ctx, d.arrivalOf(l), l.Files, files)
}

func (d *delivery) storeRun(ctx context.Context) error {
	arrivals := make([]message.Arrival, len(d.run))
	for n, i := range d.run {
		arrivals[n] = d.arrivalOf(d.letters[i])
	}
	answers, err := d.relay.Receive(ctx, arrivals)
	for n, answer := range answers {
		if d.answers[d.run[n]] = answer; answer.Later {
			d.later = append(d.later, arrivals[n].Thread)
		}
	}
	d.run = d.run[:0]
	return err
}

func (d *delivery) arrivalOf(l Letter) message.Arrival {
	a := message.Arrival{
		ID: l.ID, Thread: l.Thread, ReplyTo: l.ReplyTo, Task: l.Task, Approved: l.Approved, Edited: l.Edited, Outside: l.Outside, Author: d.authors[l.From],
		Draft: message.Draft{To: l.To, Subject: l.Subject, Body: l.Body, NoReply: l.NoReply, Session: l.Session, TaskState: l.State},
	}
	if d.hasNewAddress(l) {
		a.Door = &d.door
	}
	return a
}

func (d *delivery) asSeenHere(addresses []string) []string {
	seen := make([]string, len(addresses))
	for i, one := range addresses {
		parsed, _ := address.Parse(one) // Check has read it
		seen[i] = parsed.SeenFrom(d.host()).String()
	}
	return seen
}
