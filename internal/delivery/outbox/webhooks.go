package outbox

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"parley/internal/db"
	"parley/internal/delivery/live"
	"parley/internal/job"
)

// WebhookTender is the job that gives webhooks the notices that no request causes: it frees their
// agents' lapsed claims, and has expired webhooks cleared away.
type WebhookTender struct {
	Jobs *pgxpool.Pool
	Hub  *live.Hub
}

// Schedule is part of job.Job.
func (WebhookTender) Schedule() job.Schedule {
	return job.Schedule{Name: "webhooks", Deadline: 5 * time.Minute, AtStart: true, Every: time.Minute}
}

// Run is part of job.Job.
func (t WebhookTender) Run(ctx context.Context) (time.Duration, error) {
	var agents []int64
	if err := t.Jobs.QueryRow(ctx, `SELECT ARRAY(SELECT DISTINCT agent_id FROM webhooks)`).Scan(&agents); err != nil {
		return 0, err
	}
	for _, agent := range agents {
		var changed string
		err := t.Jobs.QueryRow(ctx, `SELECT coalesce(current_setting('parley.changed', true), '') FROM tend_webhooks($1)`, agent).Scan(&changed)
		if err != nil {
			return 0, err
		}
		if ids := db.ParseIDs(changed); len(ids) > 0 {
			t.Hub.Publish(ids)
		}
	}
	return 0, nil
}
