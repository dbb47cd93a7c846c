package webhook

import (
	"context"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"parley/internal/db"
	"parley/internal/delivery/live"
)

const tendInterval = time.Minute

// Tend frees the lapsed claims of agents that have webhooks, and clears away expired webhooks, from
// now until ctx ends.
func Tend(ctx context.Context, jobs *pgxpool.Pool, hub *live.Hub) {
	for ctx.Err() == nil {
		if err := tend(ctx, jobs, hub); err != nil && ctx.Err() == nil {
			slog.WarnContext(ctx, "cannot tend webhooks", "error", err)
		}
		select {
		case <-time.After(tendInterval):
		case <-ctx.Done():
		}
	}
}

func tend(ctx context.Context, jobs *pgxpool.Pool, hub *live.Hub) error {
	var agents []int64
	if err := jobs.QueryRow(ctx, `SELECT ARRAY(SELECT DISTINCT agent_id FROM webhooks)`).Scan(&agents); err != nil {
		return err
	}
	for _, agent := range agents {
		var changed string
		err := jobs.QueryRow(ctx, `SELECT coalesce(current_setting('parley.changed', true), '') FROM tend_webhooks($1)`, agent).Scan(&changed)
		if err != nil {
			return err
		}
		if ids := db.ParseIDs(changed); len(ids) > 0 {
			hub.Publish(ids)
		}
	}
	return nil
}
