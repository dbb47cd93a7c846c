package outbox_test

import (
	"context"
	"errors"
	"sync"
	"testing"

	"parley/internal/delivery/outbox"
	"parley/internal/job"
	"parley/internal/testkit/apptest"
)

// work runs a worker for the kind "test", and reports each notice that it tries to send.
func (w world) work(tried chan<- outbox.Notice, outcome func(outbox.Notice) error) {
	worker := outbox.NewWorker(w.Store.Jobs, map[string]outbox.Sender{
		"test": func(_ context.Context, notice outbox.Notice) error {
			tried <- notice
			return outcome(notice)
		},
	})
	var running sync.WaitGroup
	running.Go(func() { job.NewRunner(w.Hub, worker).Run(w.t.Context()) })
	w.t.Cleanup(running.Wait)
}

func TestWorkerGivesUpAndGoesOn(t *testing.T) {
	t.Parallel()
	w := world{apptest.Start(t, apptest.Pair), t}
	w.SQL(`INSERT INTO outbox (kind, target, payload, attempts) VALUES ('test', 1, '{}', 20), ('test', 1, '{}', 0), ('test', 1, '{}', 19)`)
	tried := make(chan outbox.Notice, 10)
	w.work(tried, func(notice outbox.Notice) error {
		if notice.Attempt == 1 {
			return outbox.ErrPermanent
		}
		return errors.New("the receiver is away")
	})
	for _, attempt := range []int{21, 1, 20} {
		want(t, "the attempt", next(t, tried).Attempt, attempt)
	}
	apptest.Until(t, "the last waits an hour", func() bool {
		return w.Count(`outbox WHERE kind = 'test' AND due_at - now() BETWEEN '50 minutes' AND '1 hour'`) == 1
	})
	want(t, "notices left", w.Count(`outbox WHERE kind = 'test'`), 1)
}

func TestANoticeIsTakenAgainWhenItsLeaseEnds(t *testing.T) {
	t.Parallel()
	w := world{apptest.Start(t, apptest.Pair), t}
	w.SQL(`INSERT INTO outbox (kind, target, payload) VALUES ('test', 1, '{}')`)
	tried := make(chan outbox.Notice, 10)
	hangsAtFirst := func(notice outbox.Notice) error {
		if notice.Attempt == 1 {
			<-t.Context().Done()
		}
		return nil
	}
	w.work(tried, hangsAtFirst)
	stuck := next(t, tried)
	want(t, "leased notices", w.Count(`outbox WHERE kind = 'test' AND due_at > now()`), 1)

	w.SQL(`UPDATE outbox SET due_at = now() WHERE kind = 'test'`)
	w.work(tried, hangsAtFirst)
	again := next(t, tried)
	want(t, "the notice and its attempt", [2]int64{again.ID, int64(again.Attempt)}, [2]int64{stuck.ID, 2})
	w.untilSent("test")
}
