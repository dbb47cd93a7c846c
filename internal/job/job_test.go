package job_test

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"parley/internal/delivery/live"
	"parley/internal/job"
)

// recorder notes the second at which each of its runs began.
type recorder struct {
	schedule job.Schedule
	work     func(context.Context) (time.Duration, error)
	start    time.Time
	runs     []int
	stopped  bool
}

func (r *recorder) Schedule() job.Schedule { return r.schedule }

func (r *recorder) Run(ctx context.Context) (time.Duration, error) {
	r.runs = append(r.runs, int(time.Since(r.start).Seconds()))
	return r.work(ctx)
}

func (r *recorder) Stop(ctx context.Context) error {
	_, hasDeadline := ctx.Deadline()
	r.stopped = hasDeadline && ctx.Err() == nil
	return nil
}

func TestJobsRunOnScheduleAndWithinTheirDeadline(t *testing.T) {
	const s, topic = time.Second, 7
	quick := func(context.Context) (time.Duration, error) { return 0, nil }
	asks := func(context.Context) (time.Duration, error) { return 30 * s, nil }
	slow := func(context.Context) (time.Duration, error) { time.Sleep(2 * s); return 0, nil }
	hangs := func(ctx context.Context) (time.Duration, error) { <-ctx.Done(); return 0, ctx.Err() }
	for _, c := range []struct {
		schedule job.Schedule
		work     func(context.Context) (time.Duration, error)
		runs     []int
	}{
		{job.Schedule{Name: "periodic", Every: 40 * s}, quick, []int{40, 80}},
		{job.Schedule{Name: "woken", Topics: []int64{topic}}, quick, []int{10}},
		{job.Schedule{Name: "asking", AtStart: true, Every: time.Hour}, asks, []int{0, 30, 60, 90}},
		{job.Schedule{Name: "resting", AtStart: true, Topics: []int64{topic}, Rest: 9}, slow, []int{0, 20}},
		{job.Schedule{Name: "hanging", AtStart: true, Retry: 40 * s}, hangs, []int{0, 45, 90}},
	} {
		synctest.Test(t, func(t *testing.T) {
			c.schedule.Deadline = 5 * s
			hub, r := live.NewHub(), &recorder{schedule: c.schedule, work: c.work, start: time.Now()}
			ctx, cancel := context.WithTimeout(t.Context(), 100*s)
			defer cancel()
			time.AfterFunc(10*s, func() { hub.Publish([]int64{topic}) })
			runner := job.NewRunner(hub, r)
			runner.Run(ctx)
			name := c.schedule.Name
			if failing := runner.Failing()[name]; !slices.Equal(r.runs, c.runs) || !r.stopped || failing != (name == "hanging") {
				t.Errorf("%s ran at %v, want %v; stopped %v; failing %v", name, r.runs, c.runs, r.stopped, failing)
			}
		})
	}
}
