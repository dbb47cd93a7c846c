// Package message sends and reads mail.
//
// Sending seals a draft under a fresh key and hands it to one SQL function, which decides who gets
// it and stores it. Reading selects under row policies and opens what comes back. Nothing here
// decides who may do what.
package message

import (
	"context"
	"errors"
	"runtime"
	"strings"

	"github.com/google/uuid"
	lru "github.com/hashicorp/golang-lru/v2"

	"parley/internal/auth/caller"
	"parley/internal/core/agent"
	"parley/internal/core/markdown"
	"parley/internal/db"
	"parley/internal/delivery/live"
	"parley/internal/input/address"
	"parley/internal/keyring"
	"parley/internal/refusal"
)

const (
	cachedRoutes = 20_000
	smallSend    = 10 // accounts

	sendRows = `ROW($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17)::draft,
		ROW($18, $19, $20, $21, $22, $23, $24)::content, ROW($25, $26, $27)::key_set`
)

var sendTogether = db.NewJoint("send_together", "ROW($28, "+sendRows+")::parcel")

// Relay sends messages, waits for them and searches them.
type Relay struct {
	// OnSearch is told of each vault that is searched, and must not wait.
	OnSearch func(vault int64)

	hub *live.Hub
	// routes remembers whose keys a sender last needed for a destination. A good guess makes a send
	// one round trip; after a wrong one the database says which keys it lacks.
	routes *lru.Cache[route, []int64]
	turns  chan struct{} // held by each waiter that is reading
}

type route struct {
	sender      int64
	destination string
}

// NewRelay returns a relay whose waiters are woken by hub.
func NewRelay(hub *live.Hub) *Relay {
	routes, _ := lru.New[route, []int64](cachedRoutes) // fails only for a size below 1
	return &Relay{OnSearch: func(int64) {}, hub: hub, routes: routes, turns: make(chan struct{}, max(1, runtime.GOMAXPROCS(0)/2))}
}

// Send decides and stores a message. When it returns without error, the message is on disk.
func (r *Relay) Send(ctx context.Context, me *caller.Caller, d Draft) (Receipt, error) {
	if err := d.check(me); err != nil {
		return Receipt{}, err
	}
	id, newThread := newID(), newID()
	files, fileIDs, sealedFiles := sealUploads(id, d.Uploads)
	e, err := seal(id, keyring.NewKey(), d.Subject, d.Body, files)
	if err != nil {
		return Receipt{}, err
	}
	addresses := make([]string, len(d.recipients))
	var sessions [][]byte // as far as the last recipient that has one
	for i, recipient := range d.recipients {
		addresses[i] = recipient.String()
		if recipient.Session != "" {
			sessions = append(append(sessions, make([][]byte, i-len(sessions))...), agent.SessionHash(me, addresses[i], recipient.Session))
		}
	}
	var mentions []string
	if len(d.To) == 0 {
		mentions = markdown.Mentions(d.Body)
	}
	keyHash, requestHash := d.retryHashes(me)
	words := fingerprint(me, &d)
	safety := screenContent(d.Subject, d.Body, d.Uploads)
	credential := credentialIn(d.Subject, d.Body, d.Uploads)

	// A reply names a message that is new each time, so its guess is the sender's previous reply.
	way := route{sender: me.Party}
	if d.ReplyTo == uuid.Nil {
		way.destination = d.destination()
	}
	receipt, vaults, err := e.deliver(ctx, me, r.guess(me, way), func(keys keySet, result *decision) error {
		files := sealedFiles
		if keys.vaults == nil {
			files = nil // this call only learns which keys are needed
		}
		args := []any{
			[16]byte(id), [16]byte(newThread), addresses, sessions, db.Null(d.Project), db.Null([16]byte(d.Thread)), db.Null([16]byte(d.ReplyTo)),
			db.Null(d.Session), d.NoReply, d.RequestAccess, mentions, keyHash, requestHash,
			db.Null([16]byte(d.Task)), db.Null(d.TaskState), db.Null(d.Worker), d.sealedKey(me, id),
			e.subject, e.body, e.files, words, safety.Score, safety.Flags, credential != "",
			keys.vaults, keys.wrapped, keys.signatures,
		}
		// Only small sends that are likely to succeed go together, since one that fails makes the others start again.
		if keys.vaults != nil && len(keys.vaults) <= smallSend && fileIDs == nil && d.card == nil {
			if done, err := me.DB.Join(ctx, sendTogether, keys.vaults, result, args...); done {
				return err
			}
		}
		call, args := "send("+sendRows+", $28, $29)", append(args, fileIDs, files)
		if d.card != nil {
			call, args = d.card.around(e, call, args)
		}
		return me.DB.Call(ctx, result, call, args...)
	})
	if err != nil {
		r.routes.Remove(way)
		if refusal.Is(err, refusal.UnknownRecipient) {
			err = suggest(ctx, me, addresses, err)
		}
		return Receipt{}, err
	}
	if vaults != nil {
		r.routes.Add(way, vaults)
	}
	receipt.complete(&d, id, credential)
	return receipt, nil
}

func (r *Relay) guess(me *caller.Caller, way route) []*keyring.Vault {
	ids, _ := r.routes.Get(way)
	var vaults []*keyring.Vault
	for _, id := range ids {
		if vault, ok := me.CachedVault(id); ok {
			vaults = append(vaults, vault)
		}
	}
	return vaults
}

// deliver calls store with the envelope locked for vaults, and again for the right ones if the
// database asks. It returns the ids that were asked for, if any were.
func (e envelope) deliver(ctx context.Context, me *caller.Caller, vaults []*keyring.Vault, store func(keySet, *decision) error) (Receipt, []int64, error) {
	var asked []int64
	for range 5 { // readers can change between two calls, but hardly again and again
		var result decision
		if err := store(e.lockFor(vaults), &result); err != nil {
			return Receipt{}, asked, err
		}
		if result.Refusal != nil {
			return Receipt{}, asked, result.Refusal
		}
		if result.Needs == nil {
			return result.receipt(me), asked, nil
		}
		var err error
		if vaults, err = unwrapNeeded(ctx, me, result.Needs); err != nil {
			return Receipt{}, nil, err
		}
		asked = make([]int64, len(vaults))
		for i, vault := range vaults {
			asked[i] = vault.ID
		}
	}
	return Receipt{}, nil, errors.New("the readers of a message kept changing")
}

// suggest adds near spellings to an unknown_recipient refusal, from the names that the sender may know.
func suggest(ctx context.Context, me *caller.Caller, typed []string, unknown error) error {
	refused := refusal.From(ctx, unknown)
	for _, name := range typed {
		if !strings.HasSuffix(refused.Message, " "+name+".") {
			continue
		}
		known, err := db.Value[[]string](ctx, me.DB, `SELECT ARRAY(SELECT address FROM directory('', 5000))`)
		if err != nil {
			return err
		}
		if near := address.Closest(name, known); len(near) > 0 {
			return &refusal.Error{Code: refused.Code, Message: refused.Message + " Did you mean " + strings.Join(near, " or ") + "?", Next: refused.Next}
		}
	}
	return unknown
}
