package signin

import (
	"cmp"
	"context"

	"parley/internal/auth/caller"
	"parley/internal/db"
)

// Ways is how a person can sign in and be reached.
type Ways struct {
	// Proven is whether this browser signed in recently enough to change the rest.
	Proven              bool
	HasPassword, Linked bool
	RecoveryCodes       int
	Passkeys            []Passkey

	Email, WorkDomain string
	// PendingEmail has been sent a link that is still good.
	PendingEmail string
}

// Ways describes the caller's.
func (m *Methods) Ways(ctx context.Context, me *caller.Caller) (Ways, error) {
	row, err := db.One[struct {
		Proven, HasPassword, Linked bool
		RecoveryCodes               int
		Pending, Email              []byte
		WorkDomain                  string
	}](ctx, me.DB, "account", `SELECT w.*, sealed_email, coalesce(work_domain, '') FROM ways_in($2) w, accounts WHERE id = $1`, me.Account, m.issuer())
	if err != nil {
		return Ways{}, err
	}
	email, emailErr := me.OpenText(me.Account, caller.EmailField, row.Email)
	pending, pendingErr := me.OpenText(me.Account, caller.EmailField, row.Pending)
	passkeys, err := m.Passkeys(ctx, me)
	return Ways{row.Proven, row.HasPassword, row.Linked, row.RecoveryCodes, passkeys, email, row.WorkDomain, pending}, cmp.Or(emailErr, pendingErr, err)
}

// ChangePassword sets the caller's password, and ends their other browser sessions.
func ChangePassword(ctx context.Context, me *caller.Caller, password, client string) error {
	// Hashing is costly, and a refused change counts towards no other limit.
	if err := me.DB.Call(ctx, nil, "count_sign_in($1)", client); err != nil {
		return err
	}
	hashed, err := NewPassword(ctx, password)
	if err != nil {
		return err
	}
	return me.DB.Call(ctx, nil, "change_password($1, $2)", hashed.Recipe, hashed.Derived)
}

// RemovePassword refuses if it is the caller's last way in.
func (m *Methods) RemovePassword(ctx context.Context, me *caller.Caller) error {
	return me.DB.Call(ctx, nil, "remove_password($1, $2)", m.passkeyHost(), m.issuer())
}
