package outbox

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"parley/internal/job"
)

const (
	// Topic is the id that enqueue() publishes to wake the workers.
	Topic = 0

	sendsAtOnce = 32
	sendTimeout = 30 * time.Second
	// A notice that a node took is due again after this, in case the node died. A longer send renews it.
	lease = 2 * sendTimeout
	// Waits double from a second up to an hour, which makes about nine hours in all.
	maxAttempts = 21
	longestWait = time.Hour
	// A worker looks this often unprompted, in case a wake-up from another node was lost.
	recheckInterval = time.Minute
	faultInterval   = 2 * time.Second
	// Without this, a database host that vanishes would stop the worker until TCP gives up.
	takeTimeout = 10 * time.Second
)

// Worker is the job that sends the notices of the kinds that it has a Sender for. A run only starts
// the sends, each of which has a deadline of its own, so a slow receiver holds up no other.
type Worker struct {
	jobs    *pgxpool.Pool
	senders map[string]Sender
	name    string
	atOnce  int
	timeout time.Duration

	sends     sync.WaitGroup
	busy      atomic.Int32
	finished  job.Signal
	sending   context.Context
	stopSends context.CancelFunc
}

// NewWorker starts nothing.
func NewWorker(jobs *pgxpool.Pool, senders map[string]Sender) *Worker {
	return NewWorkerApart("outbox", jobs, senders, sendsAtOnce, sendTimeout)
}

// NewWorkerApart is for kinds whose sends take long, and so must not use up the usual worker's room.
func NewWorkerApart(name string, jobs *pgxpool.Pool, senders map[string]Sender, atOnce int, timeout time.Duration) *Worker {
	w := &Worker{jobs: jobs, senders: senders, name: name, atOnce: atOnce, timeout: timeout, finished: job.NewSignal()}
	w.sending, w.stopSends = context.WithCancel(context.Background())
	return w
}

// Schedule is part of job.Job.
func (w *Worker) Schedule() job.Schedule {
	return job.Schedule{
		Name: w.name, Deadline: takeTimeout, AtStart: true, Every: recheckInterval, Retry: faultInterval,
		Topics: []int64{Topic}, Wake: w.finished,
	}
}

// Run starts as many of the due notices as there is room for.
func (w *Worker) Run(ctx context.Context) (time.Duration, error) {
	notices, untilNext, err := w.take(ctx, w.atOnce-int(w.busy.Load()))
	if err != nil {
		return 0, err
	}
	for _, notice := range notices {
		notice.DB = w.jobs
		w.busy.Add(1)
		w.sends.Go(func() {
			w.send(w.sending, notice)
			w.busy.Add(-1)
			w.finished.Send()
		})
	}
	return untilNext, nil
}

// Stop ends the sends that are under way, and waits while they note what came of them.
func (w *Worker) Stop(context.Context) error {
	w.stopSends()
	w.sends.Wait()
	return nil
}

// take leases the due notices that are first in line for their targets, and says when the next is due.
func (w *Worker) take(ctx context.Context, limit int) (notices []Notice, untilNext time.Duration, err error) {
	var batch pgx.Batch
	batch.Queue(`
		UPDATE outbox SET attempts = attempts + 1, due_at = now() + $3 WHERE id = ANY (ARRAY(
			SELECT id FROM outbox o WHERE due_at <= now() AND kind = ANY ($1)
			AND NOT EXISTS (SELECT FROM outbox WHERE kind = o.kind AND target = o.target AND id < o.id)
			ORDER BY due_at LIMIT $2 FOR UPDATE SKIP LOCKED))
		RETURNING id, kind, target, payload, attempts AS attempt`, slices.Collect(maps.Keys(w.senders)), limit, lease).
		Query(func(rows pgx.Rows) (err error) {
			notices, err = pgx.CollectRows(rows, pgx.RowToStructByNameLax[Notice])
			return err
		})
	batch.Queue(`SELECT least(min(due_at) - now(), $1) FROM outbox WHERE due_at > now()`, recheckInterval).
		QueryRow(func(row pgx.Row) error { return row.Scan(&untilNext) })
	err = w.jobs.SendBatch(ctx, &batch).Close()
	return notices, untilNext, err
}

func (w *Worker) send(ctx context.Context, notice Notice) {
	failure := w.sendUnderLease(ctx, notice)

	ctx, cancel := Recording(ctx)
	defer cancel()
	var err error
	if failure != nil && !errors.Is(failure, ErrPermanent) && notice.Attempt < maxAttempts {
		wait := min(time.Second<<(notice.Attempt-1), longestWait)
		_, err = w.jobs.Exec(ctx, `UPDATE outbox SET due_at = now() + $2 WHERE id = $1`, notice.ID, wait)
	} else {
		if failure != nil {
			slog.InfoContext(ctx, "gave up on a notification", "kind", notice.Kind, "attempts", notice.Attempt, "error", failure)
		}
		_, err = w.jobs.Exec(ctx, `DELETE FROM outbox WHERE id = $1`, notice.ID)
	}
	if err != nil {
		slog.WarnContext(ctx, "cannot update the outbox", "error", err)
	}
}

func (w *Worker) sendUnderLease(ctx context.Context, notice Notice) error {
	ctx, cancel := context.WithTimeout(ctx, w.timeout)
	defer cancel()
	done := make(chan error, 1)
	go func() { done <- w.senders[notice.Kind](ctx, notice) }()
	for {
		select {
		case failure := <-done:
			return failure
		case <-time.After(lease / 3):
			renewing, cancel := Recording(ctx)
			if _, err := w.jobs.Exec(renewing, `UPDATE outbox SET due_at = now() + $2 WHERE id = $1`, notice.ID, lease); err != nil {
				slog.WarnContext(ctx, "cannot update the outbox", "error", err)
			}
			cancel()
		}
	}
}
