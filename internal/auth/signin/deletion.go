package signin

import (
	"context"

	"parley/internal/auth/caller"
	"parley/internal/db"
	"parley/internal/input/address"
)

// DeleteAccount deletes the calling person's account and destroys its keys, if typed is their handle.
// An admin may name a successor, and the last one must.
func DeleteAccount(ctx context.Context, me *caller.Caller, typed, successor string) error {
	if successor != "" {
		person, err := address.Parse(successor)
		if err != nil {
			return err
		}
		successor = person.String()
	}
	return me.DB.Call(ctx, nil, "delete_account($1, $2)", typed, db.Null(successor))
}
