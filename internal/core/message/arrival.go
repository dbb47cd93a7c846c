package message

import (
	"context"
	"slices"

	"github.com/google/uuid"

	"parley/internal/auth/caller"
	"parley/internal/db"
	"parley/internal/refusal"
)

// Arrival is a message from another server. Its JSON is what the SQL function receive needs beside a request to send.
type Arrival struct {
	// These are the other server's names.
	ID      uuid.UUID `json:"id"`
	Thread  string    `json:"thread"`
	ReplyTo string    `json:"reply_to,omitzero"`
	Task    string    `json:"task,omitzero"`

	Approved bool `json:"approved"`
	Edited   bool `json:"edited"`
	Outside  bool `json:"outside"`

	// FileBytes is set while its files have yet to be read.
	FileBytes int64 `json:"file_bytes,omitzero"`

	// Transport is set if the message names an address that has no stand-in yet, which its credential can make.
	Transport *db.Scope `json:"-"`

	Author *caller.Caller `json:"-"` // a stand-in
	Draft  Draft          `json:"-"` // with all its recipients in To, and no other destination
}

// Answer is what a server says to one item.
type Answer struct {
	// Outcomes has delivered, waiting, refused or unknown for each of that server's recipients of a message.
	Outcomes map[string]string `json:"outcomes,omitzero"`
	// Refused is set if the item was refused as a whole.
	Refused refusal.Code `json:"refused,omitzero"`
	// Later asks for the item again, once its thread may have arrived.
	Later bool `json:"later,omitzero"`
}

// Believed keeps of another server's answer only the words that this one knows, about these recipients.
func (a Answer) Believed(recipients []string) Answer {
	if a.Refused != "" {
		return Answer{Refused: knownCode(a.Refused)}
	}
	believed := Answer{Outcomes: map[string]string{}}
	for _, to := range recipients {
		if outcome := a.Outcomes[to]; outcome == "delivered" || outcome == "waiting" || outcome == "unknown" {
			believed.Outcomes[to] = outcome
		}
	}
	return believed
}

// arriving is an arrival that has been screened and sealed.
type arriving struct {
	*Arrival
	envelope
	way    route
	answer *Answer
}

// received is an answer, or the keys that were missing.
type received struct {
	Answer
	Needs []caller.WrappedVault `json:"needs"`
}

// Receive decides and stores messages from one server, in order. They must be in different threads,
// and one with a task or a new address must be alone. Each is screened here, whatever its own server found.
func (r *Relay) Receive(ctx context.Context, arrivals []Arrival) ([]Answer, error) {
	answers := make([]Answer, len(arrivals))
	var run []*arriving
	for i := range arrivals {
		a, err := prepare(&arrivals[i], &answers[i])
		if err == nil {
			guessed, _ := r.routes.Get(a.way)
			a.wrapForCached(a.Author, guessed.vaults)
			run = append(run, a)
		} else if answers[i], err = refusedFor(err); err != nil {
			return nil, err
		}
	}
	err := r.storeArrivals(ctx, run)
	if err != nil && len(run) > 1 { // one met a lock or a limit. Whatever was stored, a repeat is harmless.
		for one := range slices.Chunk(run, 1) {
			if err = r.storeArrivals(ctx, one); err != nil {
				break
			}
		}
	}
	return answers, err
}

// prepare wraps no key, and without one nothing is stored.
func prepare(a *Arrival, answer *Answer) (*arriving, error) {
	d, me := &a.Draft, a.Author
	if err := d.check(me); err != nil {
		return nil, err
	}
	e, err := d.envelope(me)
	return &arriving{a, e, route{me.Party, d.destination()}, answer}, err
}

func (r *Relay) storeArrivals(ctx context.Context, run []*arriving) error {
	if len(run) == 0 {
		return nil
	}
	var size int64
	for _, a := range run {
		size += rowsAndIndexes + int64(len(a.Draft.Body))
	}
	stored, err := run[0].Author.RoomOnDisk(size)
	if err != nil {
		return err
	}
	defer stored()
	for range keyAttempts {
		results, err := callReceive(ctx, run)
		if err != nil {
			return err
		}
		isStored := true
		for i, a := range run {
			if *a.answer = results[i].Answer; results[i].Needs != nil {
				if err = a.rewrap(ctx, a.Author, results[i].Needs); err != nil {
					return err
				}
				isStored = false
			} else {
				r.routes.Add(a.way, guess{vaults: a.Vaults})
			}
		}
		if isStored {
			return nil
		}
	}
	return errReadersChanged
}

func callReceive(ctx context.Context, run []*arriving) (results []received, err error) {
	items, requests := make([]*Arrival, len(run)), make([]any, len(run))
	for i, a := range run {
		items[i], requests[i] = a.Arrival, a.sendRequest
	}
	first, me := run[0], run[0].Author
	if first.Transport != nil {
		err = first.Transport.Call(ctx, &results, "receive_with_new_addresses($1, $2, $3, $4)", me.Address, me.DB.Proof(), first.Arrival, requests)
	} else {
		err = me.DB.Call(ctx, &results, "receive($1, $2)", items, requests)
	}
	return results, err
}
