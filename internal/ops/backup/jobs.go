package backup

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"parley/internal/delivery/live"
	"parley/internal/job"
)

// DailyJob backs up the private database.
type DailyJob struct {
	Jobs            *pgxpool.Pool
	Root, LedgerDir string
	// Every is how often to see whether a backup is due.
	Every time.Duration
}

// Schedule is part of job.Job.
func (j DailyJob) Schedule() job.Schedule {
	return job.Schedule{Name: "backup", Deadline: 12 * time.Hour, Every: j.Every}
}

// Run is part of job.Job.
func (j DailyJob) Run(ctx context.Context) (time.Duration, error) {
	return 0, Daily(ctx, j.Jobs, j.Root, j.LedgerDir)
}

// LedgerJob rewrites the ledger after each change to it, and once more as the node stops.
type LedgerJob struct {
	Jobs *pgxpool.Pool
	Dir  string
}

// Schedule gives the ledger a tenth of the time at most, however many the changes.
func (LedgerJob) Schedule() job.Schedule {
	return job.Schedule{Name: "ledger", Deadline: time.Minute, AtStart: true, Retry: time.Minute, Topics: []int64{live.Ledger}, Rest: 9}
}

// Run is part of job.Job.
func (j LedgerJob) Run(ctx context.Context) (time.Duration, error) { return 0, j.Stop(ctx) }

// Stop is part of job.Stopper.
func (j LedgerJob) Stop(ctx context.Context) error {
	if _, err := WriteLedger(ctx, j.Jobs, j.Dir); err != nil {
		return fmt.Errorf("cannot write the ledger, which a restore needs; see --ledger: %w", err)
	}
	return nil
}
