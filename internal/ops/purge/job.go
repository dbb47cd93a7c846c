package purge

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"parley/internal/job"
)

// Job is the automatic purge.
type Job struct {
	Jobs  *pgxpool.Pool
	Every time.Duration
}

// Schedule is part of job.Job. A purge that meets its deadline keeps what it has done.
func (j Job) Schedule() job.Schedule {
	return job.Schedule{Name: "purge", Deadline: time.Hour, Every: j.Every}
}

// Run is part of job.Job.
func (j Job) Run(ctx context.Context) (time.Duration, error) {
	_, err := Run(ctx, j.Jobs)
	return 0, err
}
