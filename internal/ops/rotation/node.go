package rotation

import (
	"context"
	"log/slog"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/pgxpool"

	"parley/internal/delivery/live"
	"parley/internal/keyring"
	"parley/internal/ops/operator"
)

const (
	reportInterval = 10 * time.Second
	// A node that has been killed holds a rotation up for this long.
	reportLifetime = 35 * time.Second
)

// Node keeps a running server's ring in step with a rotation, and reports which keys it holds.
type Node struct {
	Jobs *pgxpool.Pool
	Ring *keyring.Ring
	// Source is read again at each step, if it is not empty.
	Source       string
	Name         string
	RefreshGrace time.Duration
}

// Follow runs until ctx ends.
func (n Node) Follow(ctx context.Context, hub *live.Hub) {
	id, watch := uuid.New(), hub.Watch(live.Keys)
	defer watch.Close()
	for ticks := time.Tick(reportInterval); ctx.Err() == nil; {
		if err := n.report(ctx, id); err != nil && ctx.Err() == nil {
			slog.WarnContext(ctx, "cannot report this node's keys", "error", err)
		}
		select {
		case <-watch.C:
		case <-ticks:
		case <-ctx.Done():
		}
	}
	leaving, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	_, _ = n.Jobs.Exec(leaving, `DELETE FROM nodes WHERE id = $1`, id) // otherwise the report lapses
}

func (n Node) report(ctx context.Context, id uuid.UUID) error {
	if err := n.reload(ctx); err != nil && ctx.Err() == nil {
		slog.WarnContext(ctx, "cannot take on the keys afresh; keeping those in memory", "error", err)
	}
	ring := n.Ring.Snapshot()
	var checks [][]byte
	for _, version := range ring.Versions() {
		checks = append(checks, ring.Check(version))
	}
	_, err := n.Jobs.Exec(ctx, `
		INSERT INTO nodes VALUES ($1, $2, $3, $4, $5, now() + $6::interval)
		ON CONFLICT (id) DO UPDATE SET checks = $3, wraps_under = $4, expires_at = excluded.expires_at`,
		id, n.Name, checks, ring.Current(), n.RefreshGrace, reportLifetime)
	return err
}

func (n Node) reload(ctx context.Context) (err error) {
	fresh := n.Ring.Snapshot()
	if n.Source != "" {
		if fresh, err = keyring.Load(n.Source); err != nil {
			return err
		}
	}
	if err = operator.AdoptKey(ctx, n.Jobs, fresh); err == nil {
		n.Ring.Become(fresh, fresh.Current())
	}
	return err
}
