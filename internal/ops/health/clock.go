package health

import (
	"context"
	"time"

	"parley/internal/job"
)

// LookAtClock gives the database's time, and whether anything may be erased by it: not for a day after a jump.
func (m Monitor) LookAtClock(ctx context.Context) (now time.Time, trusted bool, err error) {
	var changed string
	err = m.Jobs.QueryRow(ctx, selectChanged+`, now(), trusted FROM look_at_clock() trusted`).Scan(&changed, &now, &trusted)
	m.wake(changed)
	return now, trusted, err
}

// ClockJob notices a jump of the clock, and corrects the times that were stored while it was ahead.
type ClockJob struct{ Monitor }

// Schedule is part of job.Job.
func (ClockJob) Schedule() job.Schedule {
	return job.Schedule{Name: "clock", Deadline: 30 * time.Second, AtStart: true, Every: time.Minute}
}

// Run is part of job.Job.
func (j ClockJob) Run(ctx context.Context) (time.Duration, error) {
	if _, _, err := j.LookAtClock(ctx); err != nil {
		return 0, err
	}
	return 0, j.call(ctx, `correct_future_times()`)
}
