package alert

import (
	"context"

	"github.com/google/uuid"

	"parley/internal/auth/caller"
	"parley/internal/db"
)

// SetMuted stops or restarts the caller's notices of a thread's messages.
func SetMuted(ctx context.Context, me *caller.Caller, thread uuid.UUID, muted bool) error {
	return me.DB.Call(ctx, nil, "set_muted($1, $2)", thread, muted)
}

// IsMuted reports whether the caller has muted a thread.
func IsMuted(ctx context.Context, me *caller.Caller, thread uuid.UUID) (bool, error) {
	return db.Value[bool](ctx, me.DB, `SELECT (SELECT muted FROM thread_views WHERE account_id = $1 AND thread_id = $2) IS TRUE`, me.Account, thread)
}
