package outbox

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"parley/internal/delivery/live"
)

const (
	// Topic is the id that enqueue() publishes to wake the workers.
	Topic = 0

	sendsAtOnce = 32
	sendTimeout = 30 * time.Second
	// A notice that a node took is due again after this, in case the node died.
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

// Worker sends the notices of the kinds that it has a Sender for.
type Worker struct {
	Jobs    *pgxpool.Pool
	Hub     *live.Hub
	Senders map[string]Sender
}

// Run sends until ctx ends.
func (w Worker) Run(ctx context.Context) {
	watch := w.Hub.Watch(Topic)
	defer watch.Close()
	var sends sync.WaitGroup
	defer sends.Wait()
	finished := make(chan struct{}, sendsAtOnce)
	for free := sendsAtOnce; ctx.Err() == nil; {
		for ; len(finished) > 0; free++ {
			<-finished
		}
		notices, untilNext, err := w.take(ctx, free)
		if err != nil && ctx.Err() == nil {
			slog.WarnContext(ctx, "cannot read the outbox", "error", err)
			notices, untilNext = nil, faultInterval
		}
		for _, notice := range notices {
			free--
			sends.Go(func() {
				w.send(ctx, notice)
				finished <- struct{}{}
			})
		}
		select {
		case <-finished:
			free++
		case <-watch.C:
		case <-time.After(untilNext):
		case <-ctx.Done():
		}
	}
}

// take leases the due notices that are first in line for their targets, and says when the next is due.
func (w Worker) take(ctx context.Context, limit int) (notices []Notice, untilNext time.Duration, err error) {
	ctx, cancel := context.WithTimeout(ctx, takeTimeout)
	defer cancel()
	var batch pgx.Batch
	batch.Queue(`
		UPDATE outbox SET attempts = attempts + 1, due_at = now() + $3 WHERE id = ANY (ARRAY(
			SELECT id FROM outbox o WHERE due_at <= now() AND kind = ANY ($1)
			AND NOT EXISTS (SELECT FROM outbox WHERE kind = o.kind AND target = o.target AND id < o.id)
			ORDER BY due_at LIMIT $2 FOR UPDATE SKIP LOCKED))
		RETURNING id, kind, target, payload, attempts`, slices.Collect(maps.Keys(w.Senders)), limit, lease).
		Query(func(rows pgx.Rows) (err error) {
			notices, err = pgx.CollectRows(rows, pgx.RowToStructByPos[Notice])
			return err
		})
	batch.Queue(`SELECT least(min(due_at) - now(), $1) FROM outbox WHERE due_at > now()`, recheckInterval).
		QueryRow(func(row pgx.Row) error { return row.Scan(&untilNext) })
	err = w.Jobs.SendBatch(ctx, &batch).Close()
	return notices, untilNext, err
}

func (w Worker) send(ctx context.Context, notice Notice) {
	sending, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	failure := w.Senders[notice.Kind](sending, notice)

	ctx, cancel = Recording(ctx)
	defer cancel()
	var err error
	if failure != nil && !errors.Is(failure, ErrPermanent) && notice.Attempt < maxAttempts {
		wait := min(time.Second<<(notice.Attempt-1), longestWait)
		_, err = w.Jobs.Exec(ctx, `UPDATE outbox SET due_at = now() + $2 WHERE id = $1`, notice.ID, wait)
	} else {
		if failure != nil {
			slog.InfoContext(ctx, "gave up on a notification", "kind", notice.Kind, "attempts", notice.Attempt, "error", failure)
		}
		_, err = w.Jobs.Exec(ctx, `DELETE FROM outbox WHERE id = $1`, notice.ID)
	}
	if err != nil {
		slog.WarnContext(ctx, "cannot update the outbox", "error", err)
	}
}
