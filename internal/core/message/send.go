// Package message sends and reads mail.
//
// Sending seals a draft under a fresh key and hands it to one SQL function, which decides who gets
// it and stores it. Reading selects under row policies and opens what comes back. Nothing here
// decides who may do what.
package message

import (
	"context"
	"runtime"
	"slices"
	"strings"

	"github.com/google/uuid"
	lru "github.com/hashicorp/golang-lru/v2"

	"parley/internal/auth/caller"
	"parley/internal/db"
	"parley/internal/delivery/live"
	"parley/internal/input/address"
	"parley/internal/keyring"
)

const (
	cachedRoutes = 20_000
	// A message for more inboxes than this would hold up the others in a batch.
	batchedInboxes = 10
	// rowsAndIndexes is about what a message adds to the disk beside its body.
	rowsAndIndexes = 8 << 10
)

// Relay sends messages, waits for them and searches them.
type Relay struct {
	// OnSearch is told of each vault that is searched, and must not wait.
	OnSearch func(vault int64)

	hub *live.Hub
	// routes remembers whose keys a sender last needed for a destination. A good guess makes a send
	// one round trip; after a wrong one the database says which keys it lacks.
	routes *lru.Cache[route, guess]
	turns  chan struct{} // held by each waiter that is reading
}

type route struct {
	sender      int64
	destination string
}

type guess struct {
	vaults []int64
	isWide bool
}

// NewRelay returns a relay whose waiters are woken by hub.
func NewRelay(hub *live.Hub) *Relay {
	routes, _ := lru.New[route, guess](cachedRoutes) // fails only for a size below 1
	return &Relay{OnSearch: func(int64) {}, hub: hub, routes: routes, turns: make(chan struct{}, max(1, runtime.GOMAXPROCS(0)/2))}
}

// Send decides and stores a message. When it returns without error, the message is on disk.
func (r *Relay) Send(ctx context.Context, me *caller.Caller, d Draft) (Receipt, error) {
	if err := d.check(me); err != nil {
		return Receipt{}, err
	}
	if len(d.Uploads) > 0 {
		return r.sendWithFiles(ctx, me, d)
	}
	return r.send(ctx, me, d)
}

func (r *Relay) send(ctx context.Context, me *caller.Caller, d Draft) (Receipt, error) {
	stored, err := me.RoomOnDisk(rowsAndIndexes + int64(len(d.Body)))
	if err != nil {
		return Receipt{}, err
	}
	defer stored()
	way := d.route(me)
	guessed, isKnown := r.routes.Get(way)
	e, err := d.envelope(me)
	if err == nil && !isKnown && d.startsRemoteThread() {
		err = me.DB.Call(ctx, nil, "introduce($1, true)", e.Addresses)
	}
	if err != nil {
		return Receipt{}, err
	}
	e.wrapForCached(me, guessed.vaults)
	credential := credentialIn(d.Subject, d.Body, d.attached)
	e.HasCredential = credential != ""

	mustBeAlone := guessed.isWide || e.FileIDs != nil || d.question != nil || d.TaskState != "" || d.Task != uuid.Nil
	result, err := e.submit(ctx, me, func(result []any) error {
		send := &db.Send{Request: e.sendRequest, Result: result}
		if !mustBeAlone && slices.Equal(e.Vaults, guessed.vaults) {
			send.Vaults = e.Vaults
		}
		return me.DB.Send(ctx, send)
	})
	if err != nil {
		return Receipt{}, err
	} else if result.refusal != nil {
		return Receipt{}, result.refusal.explain(ctx, me)
	}
	r.routes.Add(way, guess{e.Vaults, result.inboxes != nil && *result.inboxes > batchedInboxes})
	receipt := result.receipt(me)
	receipt.complete(&d, e.ID, credential)
	receipt.addUnreached(ctx, me, &d)
	return receipt, nil
}

// A reply names a message that is new each time, so its guess is the sender's previous reply.
func (d *Draft) route(me *caller.Caller) route {
	if d.ReplyTo != uuid.Nil {
		return route{sender: me.Party}
	}
	return route{me.Party, d.destination()}
}

// envelope screens and seals a checked draft.
func (d *Draft) envelope(me *caller.Caller) (envelope, error) {
	e, err := seal(d.request(me), keyring.NewKey(), d.Subject, d.Body, d.attached.files)
	if err != nil {
		return e, err
	}
	if d.question != nil {
		e.QuestionHash, e.SealedChoices = d.question.hash, e.key.Seal(e.ID, fieldChoices, d.question.choices)
	}
	safety := screenContent(d.Subject, d.Body, d.attached)
	e.SafetyScore, e.SafetyFlags = safety.Score, safety.Flags
	return e, nil
}

// explain adds near spellings of an unknown address, from the names that the sender may know.
func (r *sendRefusal) explain(ctx context.Context, me *caller.Caller) error {
	if r.About == "" {
		return &r.Error
	}
	known, err := knownAddresses(ctx, me)
	if err != nil {
		return err
	}
	r.Message += didYouMean(r.About, known)
	return &r.Error
}

func knownAddresses(ctx context.Context, me *caller.Caller) ([]string, error) {
	return db.Value[[]string](ctx, me.DB, `SELECT ARRAY(SELECT address FROM directory('', 5000))`)
}

func didYouMean(unknown string, known []string) string {
	if near := address.Closest(unknown, known); len(near) > 0 {
		return " Did you mean " + strings.Join(near, " or ") + "?"
	}
	return ""
}
