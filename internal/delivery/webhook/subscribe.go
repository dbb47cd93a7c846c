package webhook

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"parley/internal/auth/caller"
	"parley/internal/delivery/egress"
	"parley/internal/jsonio"
)

const (
	shortestLife = time.Minute
	longestLife  = 24 * time.Hour
)

// Hooks calls the URLs that agents give.
type Hooks struct {
	Client *http.Client // from egress
	Egress egress.Options
}

// Request asks for a webhook, or for one to last longer.
type Request struct {
	Start
	Session     int32
	URL, Secret string
	LifeMs      *int64
}

// Subscription is what was granted.
type Subscription struct {
	ID            string    `json:"id"`
	RefreshBefore time.Time `json:"refreshBefore"`
	Cursor        string    `json:"cursor"`
	Truncated     bool      `json:"truncated"`
}

func urlHash(me *caller.Caller, address string) []byte {
	return me.Vault.Fingerprint("webhook url", caller.RowID(me.Connection), []byte(strings.TrimSpace(address)))
}

// Subscribe adds or refreshes the calling connection's webhook for one session and URL.
func (h *Hooks) Subscribe(ctx context.Context, me *caller.Caller, r Request) (Subscription, error) {
	after, floor, err := r.positions()
	if err != nil {
		return Subscription{}, err
	}
	hash := urlHash(me, r.URL)
	t, err := h.agreedTarget(ctx, me, r, hash)
	if err != nil {
		return Subscription{}, err
	}
	plain, err := json.Marshal(t, jsonio.Stable)
	if err != nil {
		return Subscription{}, err
	}
	life := longestLife
	if r.LifeMs != nil {
		life = time.Duration(min(max(*r.LifeMs, shortestLife.Milliseconds()), longestLife.Milliseconds())) * time.Millisecond
	}
	var granted struct {
		Expires   time.Time
		Position  int64
		Truncated bool
	}
	err = me.DB.Call(ctx, &granted, "set_webhook($1, $2, $3, $4, $5, $6)",
		hash, r.Session, me.SealText(me.Party, sealedField, string(plain)), life, after, floor)
	return Subscription{t.ID, granted.Expires.UTC(), cursorAt(granted.Position), granted.Truncated}, err
}

// agreedTarget returns the target that r describes, once its URL has agreed to be called.
func (h *Hooks) agreedTarget(ctx context.Context, me *caller.Caller, r Request, hash []byte) (t target, err error) {
	t.URL = strings.TrimSpace(r.URL)
	t.ID = fmt.Sprintf("sub_%x", me.Vault.Fingerprint("webhook id", hash, caller.RowID(int64(r.Session)))[:12])
	if t.Secret, err = parseSecret(r.Secret); err != nil {
		return t, err
	}
	if err := egress.CheckURL(t.URL, h.Egress); err != nil {
		return t, err
	}
	var known struct {
		Verified bool
		Sealed   []byte
	}
	switch err := me.DB.Call(ctx, &known, "prepare_webhook($1, $2)", hash, r.Session); {
	case err != nil:
		return t, err
	case !known.Verified:
		return t, h.verify(ctx, t)
	case known.Sealed == nil:
		return t, nil
	}
	old, err := openTarget(me.Vault, me.Party, known.Sealed)
	if bytes.Equal(old.Secret, t.Secret) {
		return old, err
	}
	t.Previous, t.ReplacedAt = old.Secret, time.Now()
	return t, err
}

// Unsubscribe removes the calling connection's webhook for one session and URL.
func Unsubscribe(ctx context.Context, me *caller.Caller, session int32, address string) error {
	return me.DB.Call(ctx, nil, "drop_webhook($1, $2)", urlHash(me, address), session)
}
