package agent

import (
	"context"

	"parley/internal/auth/caller"
)

// Delete ends an agent for good, if typed is its handle. Its mail stays with its owner.
func Delete(ctx context.Context, me *caller.Caller, agent, typed string) error {
	return me.DB.Call(ctx, nil, "delete_agent($1, $2)", agent, typed)
}
