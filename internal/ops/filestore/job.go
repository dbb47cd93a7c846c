package filestore

import (
	"context"
	"time"

	"parley/internal/delivery/live"
	"parley/internal/job"
)

// SweepJob removes a file's chunks as soon as nothing holds it.
type SweepJob struct {
	Store Store
	Every time.Duration
}

// Schedule allows a run the time to wait for a backup.
func (j SweepJob) Schedule() job.Schedule {
	return job.Schedule{Name: "files", Deadline: 24 * time.Hour, Every: j.Every, Retry: min(j.Every, time.Minute), Topics: []int64{live.Files}, Rest: 1}
}

// Run is part of job.Job.
func (j SweepJob) Run(ctx context.Context) (time.Duration, error) {
	_, err := j.Store.Sweep(ctx)
	return 0, err
}
