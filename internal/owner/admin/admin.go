// Package admin is what a server's admin does: mint and revoke invites, and suspend accounts.
// To anyone else, each of these answers as a page that does not exist.
package admin

import (
	"context"
	"time"

	"parley/internal/auth/caller"
	"parley/internal/auth/secret"
	"parley/internal/db"
)

// Invite is a single-use code, of which only the start is kept.
type Invite struct {
	ID        int64
	Prefix    string
	Project   string // set for the caller's own team invites
	State     string // open, used, revoked or expired
	UsedBy    string
	CreatedAt time.Time
	ExpiresAt time.Time
}

// MintInvite makes a code that can be shown once. With one of the caller's projects, it is a team invite.
func MintInvite(ctx context.Context, me *caller.Caller, project string) (code string, err error) {
	code = secret.New(secret.Invite)
	return code, me.DB.Call(ctx, nil, "mint_invite($1, $2, $3)", secret.Proof(code), secret.Prefix(code), db.Null(project))
}

// RevokeInvite withdraws a code that nobody has used.
func RevokeInvite(ctx context.Context, me *caller.Caller, id int64) error {
	return me.DB.Call(ctx, nil, "revoke_invite($1)", id)
}

// Invites lists the latest invites, open ones first.
func Invites(ctx context.Context, me *caller.Caller) ([]Invite, error) {
	return db.Rows[Invite](ctx, me.DB, `SELECT * FROM list_invites()`)
}

// Account is all that an admin sees of a person.
type Account struct {
	Address   string
	IsAdmin   bool
	Suspended bool
	CreatedAt time.Time
}

// Accounts lists, in order, the accounts after a handle whose own handle contains query.
func Accounts(ctx context.Context, me *caller.Caller, query, after string, limit int) ([]Account, error) {
	return db.Rows[Account](ctx, me.DB, `SELECT * FROM list_accounts($1, $2, $3)`, query, after, limit)
}

// SetSuspended stops a person, their agents and their open streams, or lets them back in.
func SetSuspended(ctx context.Context, me *caller.Caller, person string, suspended bool) error {
	return me.DB.Call(ctx, nil, "set_suspended($1, $2)", person, suspended)
}
