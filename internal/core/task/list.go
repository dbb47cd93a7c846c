package task

import (
	"context"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"parley/internal/auth/caller"
	"parley/internal/db"
	"parley/internal/input/cursor"
	"parley/internal/refusal"
)

// ListOpen returns the latest ten open tasks that the caller was given, and ten that it gave.
func ListOpen(ctx context.Context, me *caller.Caller) ([]Task, error) {
	return db.Rows[Task](ctx, me.DB, `
		(SELECT `+columns+` FROM tasks WHERE worker_id = $1 AND is_open ORDER BY changed_at DESC LIMIT 10)
		UNION (SELECT `+columns+` FROM tasks WHERE requester_id = $1 AND is_open ORDER BY changed_at DESC LIMIT 10)
		ORDER BY changed_at DESC`, me.Party)
}

// Query selects among the tasks that the caller gave to Worker, or was given if it is Worker.
type Query struct {
	Worker       string
	Thread       uuid.UUID
	State        string
	ChangedSince time.Time
	After        string // a cursor
	Limit        int
}

// Page is part of a list of tasks, latest change first.
type Page struct {
	Tasks  []Task
	Total  int
	Cursor string // empty on the last page
}

// List returns one page of tasks.
func List(ctx context.Context, me *caller.Caller, q Query) (page Page, err error) {
	beforeTime, beforeID, err := cursor.ParseMoment(q.After)
	if err != nil {
		return page, refusal.New(refusal.Invalid, "That page token is not from this list.").Then("Pass it unchanged, or leave it out.")
	}
	side := "requester_id"
	if q.Worker == me.Address {
		side = "worker_id"
	}
	matching := ` FROM tasks WHERE ` + side + ` = $1 AND worker = $2 AND thread_id = coalesce($3, thread_id) AND $4 IN ('', state) AND changed_at >= $5`
	args := []any{me.Party, q.Worker, db.Null(q.Thread), q.State, q.ChangedSince}
	err = me.DB.Batch(ctx, func(batch *pgx.Batch) {
		batch.Queue(`SELECT count(*)`+matching, args...).QueryRow(func(row pgx.Row) error { return row.Scan(&page.Total) })
		db.QueueRows(batch, &page.Tasks, `SELECT `+columns+matching+` AND (changed_at, id) < ($6, $7) ORDER BY changed_at DESC, id DESC LIMIT $8`,
			append(args, beforeTime, beforeID, q.Limit+1)...)
	})
	if len(page.Tasks) > q.Limit {
		page.Tasks = page.Tasks[:q.Limit]
		last := page.Tasks[q.Limit-1]
		page.Cursor = cursor.Moment(last.ChangedAt, last.ID)
	}
	return page, err
}
