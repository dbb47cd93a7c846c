// Package activity is an owner's log. It holds addresses and fixed words, never content.
package activity

import (
	"context"
	"math"
	"time"

	"github.com/google/uuid"

	"parley/internal/auth/caller"
	"parley/internal/db"
)

// Entry is one thing that happened.
type Entry struct {
	ID                            int64
	Kind, Subject, Object, Detail string
	Thread                        uuid.UUID
	At                            time.Time
}

const selectEntries = `
	SELECT id, kind, coalesce(subject, ''), coalesce(object, ''), coalesce(detail, ''),
	       thread_id, at
	FROM activity WHERE account_id = $1 AND `

// List returns the entries before the one with that id, or with 0 the latest, newest first.
func List(ctx context.Context, me *caller.Caller, before int64, limit int) (entries []Entry, more bool, err error) {
	if before == 0 {
		before = math.MaxInt64
	}
	entries, err = db.Rows[Entry](ctx, me.DB, selectEntries+`id < $2 ORDER BY id DESC LIMIT $3`, me.Account, before, limit+1)
	return entries[:min(len(entries), limit)], len(entries) > limit, err
}

// News returns the oldest entries that wait in the queue to be dismissed.
func News(ctx context.Context, me *caller.Caller, limit int) ([]Entry, error) {
	// Ordering by time keeps the planner on the index of news, and off the whole log.
	return db.Rows[Entry](ctx, me.DB, selectEntries+`is_news ORDER BY at, id LIMIT $2`, me.Account, limit)
}

// Dismiss takes an entry out of the queue. It stays in the log.
func Dismiss(ctx context.Context, me *caller.Caller, id int64) error {
	return me.DB.Call(ctx, nil, "dismiss_news($1)", id)
}
