package peer

import (
	"context"
	"io"
	"slices"
	"time"

	"parley/internal/auth/caller"
	"parley/internal/core/message"
	"parley/internal/input/address"
	"parley/internal/refusal"
)

// Origin is a server whose signature has been checked.
type Origin struct {
	token  token
	scheme string
}

// Host is the server's name.
func (o Origin) Host() string { return o.token.From }

// Identify checks a request's token. It reads no body, and calls no server that is not let in.
func (e *Exchange) Identify(ctx context.Context, signature string) (o Origin, err error) {
	if o.token, err = readToken(signature, e.host(), time.Now()); err != nil {
		return Origin{}, err
	}
	if err := e.transport.Call(ctx, &o.scheme, "peer_scheme($1)", o.Host()); err != nil {
		return Origin{}, err
	}
	if err := e.verify(ctx, o, keyLifetime); err != nil {
		return Origin{}, err
	}
	return o, nil
}

func (e *Exchange) verify(ctx context.Context, o Origin, maxKeyAge time.Duration) error {
	keys, err := e.keys.keysOf(ctx, o.scheme, o.Host(), o.token.keyID(), maxKeyAge)
	if err == nil && !o.token.isSignedBy(keys) {
		return errBadSignature
	}
	return err
}

// Receive takes a server's items in order. files has the bytes that follow the envelope. After an
// error some may have been stored, and those get their first answer when they are sent again.
func (e *Exchange) Receive(ctx context.Context, o Origin, envelope []byte, files io.Reader) (Answers, error) {
	if digestOf(envelope) != o.token.Digest {
		return Answers{}, errBadSignature
	}
	parsed, err := ParseEnvelope(envelope)
	if err != nil {
		return Answers{}, err
	}
	if len(parsed.Items) == 0 { // a check of the link, which includes the way back
		if err := e.verify(ctx, o, 0); err != nil {
			return Answers{}, err
		}
	}
	d := delivery{Exchange: e, items: parsed.Items, answers: make([]message.Answer, len(parsed.Items))}
	var authors, named []string
	var fileBytes int64
	for i, item := range d.items {
		fileBytes += item.fileBytes()
		if d.answers[i].Refused = item.Check(o.Host(), e.host()); d.answers[i].Refused == "" {
			authors = append(authors, item.From)
			named = append(named, slices.DeleteFunc(slices.Clone(item.To), func(to string) bool { return address.HostOf(to) == e.host() })...)
		}
	}
	if err := e.transport.Call(ctx, &d.filesFit, "count_items($1, $2, $3)", o.Host(), len(d.items), fileBytes); err != nil {
		return Answers{}, err
	}
	if d.authors, d.missing, err = e.gate.FindStandIns(ctx, e.transport, distinct(authors), distinct(named)); err != nil {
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

// delivery is one request's items on their way in.
type delivery struct {
	*Exchange
	items    []Item
	answers  []message.Answer
	authors  map[string]*caller.Caller
	filesFit bool     // within the quota of their server as a whole
	missing  []string // addresses that have no stand-in
	run      []int    // plain messages in different threads, which are stored together
	later    []string // threads that are not here yet
}

func (d *delivery) hasNewAddress(item Item) bool {
	return slices.Contains(d.missing, item.From) || slices.ContainsFunc(item.To, func(to string) bool { return slices.Contains(d.missing, to) })
}

func (d *delivery) deliver(ctx context.Context, files io.Reader) (err error) {
	for i, item := range d.items {
		if d.answers[i].Refused != "" {
			continue
		}
		isPlain := item.Kind == kindMessage && item.State == "" && item.Task == "" && len(item.Files) == 0 && !d.hasNewAddress(item)
		if !isPlain || len(d.run) == maxRun || slices.ContainsFunc(d.run, func(j int) bool { return d.items[j].Thread == item.Thread }) {
			if err := d.storeRun(ctx); err != nil {
				return err
			}
		}
		switch {
		case item.Kind != kindMessage:
			d.answers[i], err = d.storeUpdate(ctx, item)
		case slices.Contains(d.later, item.Thread): // its opening may have come since, but this must not overtake
			d.answers[i].Later = true
		case len(item.Files) > 0:
			d.answers[i], err = d.storeWithFiles(ctx, item, files)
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

func (d *delivery) storeUpdate(ctx context.Context, item Item) (answer message.Answer, err error) {
	me := d.authors[item.From]
	update := Item{ID: item.ID, Kind: item.Kind, To: d.asSeenHere(item.To), Message: item.Message, Task: item.Task, State: item.State, Session: item.Session}
	if !d.hasNewAddress(item) {
		err = me.DB.Call(ctx, &answer, "receive_update($1)", update)
		return answer, err
	}
	var answers [1]message.Answer
	err = d.transport.Call(ctx, &answers, "receive_with_new_addresses($1, $2, $3, NULL)", item.From, me.DB.Proof(), update)
	return answers[0], err
}

// storeWithFiles reads no file that is not wanted. One that is needs its author's stand-in first.
func (d *delivery) storeWithFiles(ctx context.Context, item Item, files io.Reader) (message.Answer, error) {
	answer, isWanted, err := d.relay.AnswerUnread(ctx, d.arrivalOf(item), item.Files)
	if isWanted && !d.filesFit {
		return message.Answer{Refused: refusal.TooLarge}, nil
	} else if isWanted && slices.Contains(d.missing, item.From) {
		d.authors, err = d.gate.StandIns(ctx, d.transport, address.HostOf(item.From), []string{item.From})
	}
	if !isWanted || err != nil {
		return answer, err
	}
	return d.relay.ReceiveWithFiles(ctx, d.arrivalOf(item), item.Files, files)
}

func (d *delivery) storeRun(ctx context.Context) error {
	arrivals := make([]message.Arrival, len(d.run))
	for n, i := range d.run {
		arrivals[n] = d.arrivalOf(d.items[i])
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

func (d *delivery) arrivalOf(item Item) message.Arrival {
	a := message.Arrival{
		ID: item.ID, Thread: item.Thread, ReplyTo: item.ReplyTo, Task: item.Task, Approved: item.Approved, Edited: item.Edited, Outside: item.Outside, Author: d.authors[item.From],
		Draft: message.Draft{To: item.To, Subject: item.Subject, Body: item.Body, NoReply: item.NoReply, Session: item.Session, TaskState: item.State},
	}
	if d.hasNewAddress(item) {
		a.Transport = &d.transport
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
