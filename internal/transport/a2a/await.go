package a2a

import (
	"cmp"
	"context"
	"time"

	"parley/internal/core/task"
)

// A blocking send asks this often whether its task is still attended to. The first wait gives a worker time to wake.
var attendanceInterval = 30 * time.Second

// await returns when a task ends or needs input, or when it is no longer worth waiting for.
func (e *exchange) await(ctx context.Context, t task.Task) error {
	for {
		timeIsUp, err := e.followFor(ctx, &t, cmp.Or(e.transport.Wait, attendanceInterval))
		if err != nil || !timeIsUp || e.transport.Wait != 0 {
			return err
		}
		if attended, err := task.IsAttended(ctx, e.me, t.ID); err != nil || !attended {
			return err
		}
	}
}

func (e *exchange) followFor(ctx context.Context, t *task.Task, wait time.Duration) (timeIsUp bool, err error) {
	bounded, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	for step, err := range task.Follow(bounded, e.transport.Hub, e.me, *t) {
		if err != nil || step.State == task.InputRequired {
			return false, err
		}
		t.LastStep = step.Number
	}
	return bounded.Err() != nil, nil
}
