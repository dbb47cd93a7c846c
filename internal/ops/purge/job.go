package purge

import (
	"context"
	"time"

	"parley/internal/job"
	"parley/internal/ops/health"
)

// A purge that meets its deadline keeps what it has done.
const deadline = time.Hour

// Job is the automatic purge. It waits a day after the clock has jumped.
type Job struct {
	health.Monitor
	Every time.Duration
}

// Schedule is part of job.Job.
func (j Job) Schedule() job.Schedule {
	return job.Schedule{Name: "purge", Deadline: deadline, Every: j.Every}
}

// Run is part of job.Job.
func (j Job) Run(ctx context.Context) (time.Duration, error) {
	now, trusted, err := j.LookAtClock(ctx)
	if trusted {
		_, err = runUntil(ctx, j.Jobs, now.Add(deadline))
	}
	return 0, err
}
