package task

import (
	"context"

	"github.com/google/uuid"

	"parley/internal/auth/caller"
	"parley/internal/db"
)

// IsAttended reports whether an open task's worker is present, and no person has to act on it.
func IsAttended(ctx context.Context, me *caller.Caller, id uuid.UUID) (bool, error) {
	return db.Value[bool](ctx, me.DB, `SELECT is_task_attended($1)`, id)
}
