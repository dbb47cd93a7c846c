package rotation

import (
	"context"
	"log/slog"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/pgxpool"

	"parley/internal/delivery/live"
	"parley/internal/job"
	"parley/internal/keyring"
	"parley/internal/ops/operator"
)

const (
	reportInterval = 10 * time.Second
	// A node that has been killed holds a rotation up for this long.
	reportLifetime = 35 * time.Second
)

// Node is the job that keeps a running server's ring in step with a rotation, and reports which keys it holds.
type Node struct {
	ID   uuid.UUID
	Jobs *pgxpool.Pool
	Ring *keyring.Ring
	// Source is read again at each step, if it is not empty.
	Source       string
	Name         string
	RefreshGrace time.Duration
	HasBucket    bool
}

// Schedule is part of job.Job.
func (Node) Schedule() job.Schedule {
	return job.Schedule{Name: "keys", Deadline: reportInterval, AtStart: true, Every: reportInterval, Topics: []int64{live.Keys}}
}

// Run is part of job.Job.
func (n Node) Run(ctx context.Context) (time.Duration, error) { return 0, n.report(ctx) }

// Stop takes the node's report back.
func (n Node) Stop(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	_, _ = n.Jobs.Exec(ctx, `DELETE FROM nodes WHERE id = $1`, n.ID) // otherwise the report lapses
	return nil
}

func (n Node) report(ctx context.Context) error {
	if err := n.reload(ctx); err != nil && ctx.Err() == nil {
		slog.WarnContext(ctx, "cannot take on the keys afresh; keeping those in memory", "error", err)
	}
	ring := n.Ring.Snapshot()
	var checks [][]byte
	for _, version := range ring.Versions() {
		checks = append(checks, ring.Check(version))
	}
	_, err := n.Jobs.Exec(ctx, `
		INSERT INTO nodes VALUES ($1, $2, $3, $4, $5, now() + $6::interval, $7)
		ON CONFLICT (id) DO UPDATE SET checks = $3, wraps_under = $4, expires_at = excluded.expires_at`,
		n.ID, n.Name, checks, ring.Current(), n.RefreshGrace, reportLifetime, n.HasBucket)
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
