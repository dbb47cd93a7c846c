package agent

import (
	"context"
	"strconv"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"parley/internal/auth/caller"
	"parley/internal/input/address"
)

const (
	cachedSessions = 20_000
	// A session's presence is written this often at most. It lapses after ten minutes.
	presenceInterval = 30 * time.Second
	sessionNameField = "session name "
)

// Sessions turns session names into their numbers.
type Sessions struct {
	opened *lru.Cache[sessionKey, openedSession]
}

type sessionKey struct {
	connection int64
	name       string
	under      string // for NoteUse
}

type openedSession struct {
	number int32
	at     time.Time
}

// NewSessions returns an empty cache of sessions.
func NewSessions() *Sessions {
	opened, _ := lru.New[sessionKey, openedSession](cachedSessions) // fails only for a size below 1
	return &Sessions{opened: opened}
}

// Open returns the number of the caller's session of this name, starting it if it is new, and
// notes that it is present. With no name, the connection is the session.
func (s *Sessions) Open(ctx context.Context, me *caller.Caller, name string) (int32, error) {
	use, err := s.Use(ctx, me, name)
	return use.Number, err
}

// SessionUse is one call's use of a session.
type SessionUse struct {
	Number int32 `json:"number"`
	IsNew  bool  `json:"is_new"` // this call started it
}

// Withdraw takes the session back if this call started it and no other has used it.
func (u SessionUse) Withdraw(ctx context.Context, me *caller.Caller) error {
	if !u.IsNew {
		return nil
	}
	return me.DB.Call(ctx, nil, "withdraw_session($1)", u.Number)
}

// Use is Open for a call that may yet turn out to be bad input.
func (s *Sessions) Use(ctx context.Context, me *caller.Caller, name string) (use SessionUse, err error) {
	key := sessionKey{connection: me.Connection, name: name}
	if session, ok := s.opened.Get(key); ok && time.Since(session.at) < presenceInterval {
		return SessionUse{Number: session.number}, nil
	}
	if name == "" {
		name = "connection-" + strconv.FormatInt(me.Connection, 10)
	} else if name, err = address.SessionName(name); err != nil {
		return use, err
	}
	hash := SessionHash(me, me.Address, name)
	err = me.DB.Call(ctx, &use, "open_session($1, $2)", hash, me.SealText(me.Party, sessionNameField+string(hash), name))
	if err != nil {
		return use, err
	}
	// The database must hear of a second use, which is what keeps a session from being withdrawn.
	if !use.IsNew {
		s.opened.Add(key, openedSession{use.Number, time.Now()})
	}
	return use, nil
}

// SessionHash is how the database finds a session in the caller's account without learning its name.
func SessionHash(me *caller.Caller, agent, name string) []byte {
	return me.Vault.Fingerprint("session", []byte(agent), []byte(name))
}
