package agent

import (
	"context"

	"parley/internal/auth/caller"
	"parley/internal/db"
)

// Addresses lists the agents of the caller's account, in order.
func Addresses(ctx context.Context, me *caller.Caller) ([]string, error) {
	return db.Value[[]string](ctx, me.DB,
		`SELECT ARRAY(SELECT address FROM parties WHERE account_id = $1 AND id <> account_id ORDER BY address)`, me.Account)
}
