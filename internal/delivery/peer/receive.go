package peer

import (
	"cmp"
	"context"
	"io"
	"maps"
	"slices"
	"time"

	"parley/internal/auth/caller"
	"parley/internal/core/message"
	"parley/internal/input/address"
	"parley/internal/refusal"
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
	var authors []string
	var fileBytes int64
	for i, l := range d.letters {
		fileBytes += l.fileBytes()
		if d.answers[i].Refused = l.Check(v.Host(), e.host()); d.answers[i].Refused == "" && !slices.Contains(authors, l.From) {
			authors = append(authors, l.From)
		}
	}
	if err := e.door.Call(ctx, nil, "count_letters($1, $2, $3)", v.Host(), len(d.letters), fileBytes); err != nil {
		return Answers{}, err
	}
	if err := d.enrol(ctx, v.Host(), authors); err != nil {
		return Answers{}, err
	}
	if err := d.deliver(ctx, files); err != nil {
		return Answers{}, err
	}
	// A sender that is still writing might never see the answer.
	_, _ = io.CopyN(io.Discard, files, fileBytes)
	return Answers{d.answers}, nil
}

// maxRun is how many messages are stored in one transaction.
const maxRun = 25

// delivery is one request's letters on their way in.
type delivery struct {
	*Exchange
	letters []Letter
	answers []message.Answer
	authors map[string]*caller.Caller
	run     []int    // plain messages in different threads, which are stored together
	later   []string // threads that are not here yet
}

// enrol gets each author's stand-in. Past the server's allowance of new addresses it refuses the letters
// of the new ones, since refusing the request would hold up everyone else on that server.
func (d *delivery) enrol(ctx context.Context, host string, authors []string) (err error) {
	if d.authors, err = d.gate.StandIns(ctx, d.door, host, authors); !refusal.Is(err, refusal.RateLimited) {
		return err
	}
	d.authors = map[string]*caller.Caller{}
	for one := range slices.Chunk(authors, 1) {
		standIn, err := d.gate.StandIns(ctx, d.door, host, one)
		if err != nil && !refusal.Is(err, refusal.RateLimited) {
			return err
		}
		maps.Copy(d.authors, standIn)
	}
	for i, l := range d.letters {
		if d.authors[l.From] == nil {
			d.answers[i].Refused = cmp.Or(d.answers[i].Refused, refusal.RateLimited)
		}
	}
	return nil
}

func (d *delivery) deliver(ctx context.Context, files io.Reader) (err error) {
	for i, l := range d.letters {
		if d.answers[i].Refused != "" {
			continue
		}
		isPlain := l.Kind == kindMessage && l.State == "" && l.Task == "" && len(l.Files) == 0
		if !isPlain || len(d.run) == maxRun || slices.ContainsFunc(d.run, func(j int) bool { return d.letters[j].Thread == l.Thread }) {
			if err := d.storeRun(ctx); err != nil {
				return err
			}
		}
		switch {
		case l.Kind != kindMessage:
			heard := Letter{ID: l.ID, Kind: l.Kind, To: d.asSeenHere(l.To), Message: l.Message, Task: l.Task, State: l.State, Session: l.Session}
			err = d.authors[l.From].DB.Call(ctx, &d.answers[i], "hear($1)", heard)
		case slices.Contains(d.later, l.Thread): // its opening may have come since, but this must not overtake
			d.answers[i].Later = true
		case len(l.Files) > 0:
			d.answers[i], err = d.relay.ReceiveWithFiles(ctx, d.arrivalOf(l), l.Files, files)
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
	return message.Arrival{
		ID: l.ID, Thread: l.Thread, ReplyTo: l.ReplyTo, Task: l.Task, Approved: l.Approved, Edited: l.Edited, Outside: l.Outside, Author: d.authors[l.From],
		Draft: message.Draft{To: l.To, Subject: l.Subject, Body: l.Body, NoReply: l.NoReply, Session: l.Session, TaskState: l.State},
	}
}

func (d *delivery) asSeenHere(addresses []string) []string {
	seen := make([]string, len(addresses))
	for i, one := range addresses {
		parsed, _ := address.Parse(one) // Check has read it
		seen[i] = parsed.SeenFrom(d.host()).String()
	}
	return seen
}
