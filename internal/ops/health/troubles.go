// Package health keeps what is wrong with the server where the admin and "parley doctor" find it,
// and watches the database's clock.
package health

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"parley/internal/db"
	"parley/internal/delivery/live"
)

// The kinds of trouble. Each has a sentence in owner/activity.
const (
	Backup = "backup"
	Ledger = "ledger"
	Disk   = "disk"
	Clock  = "clock"
)

// selectChanged goes with a rule's call, and gives the ids that it touched.
const selectChanged = `SELECT coalesce(current_setting('parley.changed', true), '')`

// Monitor notes troubles.
type Monitor struct {
	Jobs *pgxpool.Pool
	// Hub refreshes the admins' open pages. A command has none.
	Hub *live.Hub
}

// Note starts a trouble if failure is not nil, and otherwise ends it. It returns failure, with any
// error of its own. Work that was called off proves nothing, but work that met its deadline has failed.
func (m Monitor) Note(ctx context.Context, kind string, failure error) error {
	if errors.Is(ctx.Err(), context.Canceled) {
		return failure
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	if failure == nil {
		return m.call(ctx, `end_trouble($1)`, kind)
	}
	return errors.Join(failure, m.call(ctx, `raise_trouble($1, $2)`, kind, failure.Error()))
}

func (m Monitor) call(ctx context.Context, rule string, args ...any) error {
	var changed string
	err := m.Jobs.QueryRow(ctx, selectChanged+` FROM `+rule, args...).Scan(&changed)
	m.wake(changed)
	return err
}

func (m Monitor) wake(changed string) {
	if ids := db.ParseIDs(changed); len(ids) > 0 && m.Hub != nil {
		m.Hub.Publish(ids)
	}
}

// Trouble is one thing that is wrong now.
type Trouble struct {
	Kind, Cause string
	Since       time.Time
}

// Troubles lists them, oldest first.
func Troubles(ctx context.Context, jobs *pgxpool.Pool) ([]Trouble, error) {
	rows, _ := jobs.Query(ctx, `SELECT kind, cause, since FROM troubles ORDER BY since`)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Trouble])
}
