package agent

import (
	"context"
	"strings"
	"time"

	"parley/internal/auth/caller"
	"parley/internal/auth/secret"
	"parley/internal/db"
	"parley/internal/input/plaintext"
)

const (
	maxTokenName   = 80
	maxHarnessName = 80
	tokenNameField = "token name "
	harnessField   = "harness"
)

// Connection is one way in for an agent.
type Connection struct {
	ID        int64
	Prefix    string
	Name      string // chosen by the owner, or for OAuth, what the client called itself
	Harness   string // as the connected program describes itself
	CreatedAt time.Time
	LastUsed  *time.Time
	Audience  caller.Audience // empty for a static token
	ReadOnly  bool
}

// NewToken makes a static token for an agent. Only its hash is stored, so it can be shown once.
func NewToken(ctx context.Context, me *caller.Caller, agent, name string) (token string, err error) {
	if name, err = plaintext.Line("name", name, maxTokenName); err != nil {
		return "", err
	}
	token = secret.New(secret.Token)
	prefix := secret.Prefix(token)
	return token, me.DB.Call(ctx, nil, "create_token($1, $2, $3, $4)",
		agent, secret.Proof(token), prefix, SealConnectionName(me, prefix, name))
}

// SealConnectionName seals the name of the connection that has this prefix.
func SealConnectionName(me *caller.Caller, prefix, name string) []byte {
	return me.SealText(me.Account, tokenNameField+prefix, name)
}

// Connections lists an agent's live connections, newest first.
func Connections(ctx context.Context, me *caller.Caller, agent string) ([]Connection, error) {
	rows, err := db.Rows[struct {
		ID            int64
		Prefix        string
		Name, Harness []byte
		CreatedAt     time.Time
		LastUsed      *time.Time
		Audience      caller.Audience
		ReadOnly      bool
	}](ctx, me.DB, `
		SELECT c.id, c.prefix, c.sealed_name, c.sealed_harness, c.created_at, c.last_used_at, coalesce(c.audience, ''), c.read_only
		FROM parties p JOIN credentials c ON c.party_id = p.id
		WHERE p.address = $1 AND p.id <> p.account_id AND c.revoked_at IS NULL AND c.expires_at > now()
		ORDER BY c.id DESC`, agent)
	if err != nil {
		return nil, err
	}
	connections := make([]Connection, len(rows))
	for i, row := range rows {
		c := Connection{ID: row.ID, Prefix: row.Prefix, CreatedAt: row.CreatedAt, LastUsed: row.LastUsed, Audience: row.Audience, ReadOnly: row.ReadOnly}
		if c.Name, err = me.OpenText(me.Account, tokenNameField+row.Prefix, row.Name); err != nil {
			return nil, err
		}
		if c.Harness, err = me.OpenText(row.ID, harnessField, row.Harness); err != nil {
			return nil, err
		}
		connections[i] = c
	}
	return connections, nil
}

// Revoke ends one of an agent's connections.
func Revoke(ctx context.Context, me *caller.Caller, agent string, connection int64) error {
	return me.DB.Call(ctx, nil, "revoke_connections($1, $2)", agent, connection)
}

// RevokeAll signs an agent out everywhere.
func RevokeAll(ctx context.Context, me *caller.Caller, agent string) error {
	return me.DB.Call(ctx, nil, "revoke_connections($1, NULL)", agent)
}

// NameHarness records what the program on the caller's connection calls itself. The name is only
// a hint for the owner, so one that is not a short line is left out.
func NameHarness(ctx context.Context, me *caller.Caller, name, version string) error {
	harness, err := plaintext.Line("harness", strings.TrimSpace(name+" "+version), maxHarnessName)
	if err != nil || harness == "" {
		return nil //nolint:nilerr // see above
	}
	return me.DB.Call(ctx, nil, "name_harness($1)", me.SealText(me.Connection, harnessField, harness))
}

// IsLive reports whether the agent's connection with this prefix would still be let in.
func IsLive(ctx context.Context, me *caller.Caller, a Agent, prefix string) (bool, error) {
	return db.Value[bool](ctx, me.DB, `
		SELECT EXISTS (SELECT FROM credentials WHERE party_id = $1 AND prefix = $2 AND revoked_at IS NULL AND expires_at > now())`, a.ID, prefix)
}
