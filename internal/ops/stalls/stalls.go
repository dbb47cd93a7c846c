// Package stalls finds the tasks that are not getting on. The database tells their requesters, and
// offers them to whoever may take them over.
package stalls

import (
	"context"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/pgxpool"

	"parley/internal/db"
	"parley/internal/delivery/live"
	"parley/internal/job"
)

const tasksPerRun = 200

// Job runs on every node. The database deals with each stall once, whichever node is first.
type Job struct {
	Jobs *pgxpool.Pool
	Hub  *live.Hub
}

// Schedule is part of job.Job. It waits before its first run, so that sessions which were cut off
// while the server was down can call again before they are taken for gone.
func (Job) Schedule() job.Schedule {
	return job.Schedule{Name: "stalled tasks", Deadline: 5 * time.Minute, Every: 10 * time.Second, Rest: 4}
}

// Run is part of job.Job. Each task has a transaction of its own, so one that fails holds up no other.
func (j Job) Run(ctx context.Context) (again time.Duration, err error) {
	var stalled []uuid.UUID
	if err := j.Jobs.QueryRow(ctx, `SELECT stalled_tasks($1)`, tasksPerRun).Scan(&stalled); err != nil {
		return 0, err
	}
	var failure error
	for _, id := range stalled {
		var changed string
		if err := j.Jobs.QueryRow(ctx, `SELECT coalesce(current_setting('parley.changed', true), '') FROM tend_task($1)`, id).Scan(&changed); err != nil {
			failure = err
		} else if ids := db.ParseIDs(changed); len(ids) > 0 {
			j.Hub.Publish(ids)
		}
	}
	if len(stalled) == tasksPerRun && failure == nil {
		again = time.Millisecond
	}
	return again, failure
}
