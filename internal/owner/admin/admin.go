// Package admin is what a server's admin does: mint and revoke invites, suspend accounts and name other admins.
// To anyone else, each of these answers as a page that does not exist.
package admin

import (
	"cmp"
	"context"
	"time"

	"parley/internal/auth/caller"
	"parley/internal/auth/secret"
	"parley/internal/db"
	"parley/internal/input/plaintext"
)

const (
	// MaxLabelChars bounds an invite's label.
	MaxLabelChars = 100
	labelField    = "invite label"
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
	MadeBy    string // empty for the operator, or a deleted account
	Label     string `db:"-"` // set for the caller's own
}

// MintInvite makes a code that can be shown once. With one of the caller's projects, it is a team invite.
// The label says whom it is for, to the caller alone.
func MintInvite(ctx context.Context, me *caller.Caller, project, label string) (code string, err error) {
	if label, err = plaintext.Line("label", label, MaxLabelChars); err != nil {
		_, denied := Accounts(ctx, me, "", "", 0) // to anyone but an admin, there is no such form
		return "", cmp.Or(denied, err)
	}
	var sealed []byte
	if label != "" {
		sealed = me.SealText(me.Account, labelField, label)
	}
	code = secret.New(secret.Invite)
	return code, me.DB.Call(ctx, nil, "mint_invite($1, $2, $3, $4)", secret.Proof(code), secret.Prefix(code), db.Null(project), sealed)
}

// RevokeInvite withdraws a code that nobody has used.
func RevokeInvite(ctx context.Context, me *caller.Caller, id int64) error {
	return me.DB.Call(ctx, nil, "revoke_invite($1)", id)
}

// Invites lists the latest invites, open ones first.
func Invites(ctx context.Context, me *caller.Caller) ([]Invite, error) {
	rows, err := db.Rows[struct {
		Invite
		SealedLabel []byte
	}](ctx, me.DB, `SELECT * FROM list_invites()`)
	invites := make([]Invite, len(rows))
	for i, row := range rows {
		invites[i] = row.Invite
		if invites[i].Label, err = me.OpenText(me.Account, labelField, row.SealedLabel); err != nil {
			return nil, err
		}
	}
	return invites, err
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

// SetAdmin names another admin, or ends someone's role. The last admin keeps it.
func SetAdmin(ctx context.Context, me *caller.Caller, person string, isAdmin bool) error {
	return me.DB.Call(ctx, nil, "set_admin($1, $2)", person, isAdmin)
}
