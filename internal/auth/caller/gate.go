package caller

import (
	"context"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"parley/internal/auth/secret"
	"parley/internal/bucket"
	"parley/internal/db"
	"parley/internal/keyring"
	"parley/internal/overload"
	"parley/internal/refusal"
)

const (
	cachedCallers = 20_000
	// A credential's "last used" is written this often at most.
	touchSeconds = 30
)

// Gate turns cookies and tokens into callers.
type Gate struct {
	DB     *db.DB
	Limits *overload.Limits
	Bucket *bucket.Bucket // nil without --files
	// Disk sets room aside for what is to be stored, or refuses it. It is nil if this node cannot see the database's disk.
	Disk func(size int64) (done func(), err error)
	// Host is this server's, as other servers write it in addresses.
	Host string
	ring *keyring.Ring

	callers *lru.Cache[string, *Caller]
	vaults  *lru.Cache[int64, *keyring.Vault]
}

// NewGate returns a gate that unwraps accounts' keys with ring.
func NewGate(database *db.DB, ring *keyring.Ring, limits *overload.Limits) *Gate {
	callers, _ := lru.New[string, *Caller](cachedCallers) // fails only for a size below 1
	vaults, _ := lru.New[int64, *keyring.Vault](cachedCallers)
	return &Gate{DB: database, Limits: limits, ring: ring, callers: callers, vaults: vaults}
}

// Person returns the person whose browser session this is.
func (g *Gate) Person(ctx context.Context, cookie string) (*Caller, error) {
	return g.identify(ctx, cookie, false)
}

// Agent returns the agent whose token this is, if the token is for this endpoint.
func (g *Gate) Agent(ctx context.Context, token string, endpoint Audience) (*Caller, error) {
	me, err := g.identify(ctx, token, true)
	if err == nil && me.audience != "" && me.audience != endpoint {
		return nil, refusal.New(refusal.Unauthenticated, "This token was issued for /%s.", me.audience).Then("Sign in again for /%s.", endpoint)
	}
	return me, err
}

func (g *Gate) identify(ctx context.Context, credential string, wantAgent bool) (*Caller, error) {
	proof := secret.Proof(credential)
	caller, known := g.callers.Get(string(proof))
	if !known || time.Now().Unix()-caller.checkedAt.Load() >= touchSeconds {
		var err error
		if caller, err = g.lookUp(ctx, proof); err != nil {
			return nil, err
		}
		g.callers.Add(string(proof), caller)
	}
	if caller.IsAgent() != wantAgent {
		return nil, refusal.New(refusal.Unauthenticated, "This credential is not for this endpoint.").
			Then("People sign in with a browser, and agents use a token.")
	}
	return caller, nil
}

func (g *Gate) lookUp(ctx context.Context, proof []byte) (*Caller, error) {
	scope := g.DB.As(proof)
	row, err := db.One[struct {
		Party, Connection int64
		Address           string
		Audience          Audience
		ExpiresIn         time.Duration
		WrappedVault
	}](ctx, scope, "account", `
		SELECT me.party, me.connection, me.address, coalesce(me.audience, ''), coalesce(me.expires_in, '0'),
		       v.account_id, v.key_version, v.wrapped
		FROM identify() me JOIN vaults v ON v.account_id = me.account`)
	if err != nil {
		return nil, err
	}
	vault, err := g.Unwrap(row.WrappedVault)
	if err != nil {
		return nil, err
	}
	caller := &Caller{Party: row.Party, Account: row.ID, Address: row.Address, Connection: row.Connection, DB: scope.For(row.ID), Vault: vault, gate: g}
	if caller.audience = row.Audience; caller.audience != "" {
		caller.expiresAt = time.Now().Add(row.ExpiresIn)
	}
	caller.checkedAt.Store(time.Now().Unix())
	return caller, nil
}

// Forget drops every key that this node has unwrapped. Those that still exist come back as they are used.
func (g *Gate) Forget() {
	g.callers.Purge()
	g.vaults.Purge()
}
