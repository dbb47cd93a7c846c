package db

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

const sendSQL = `SELECT *, ` + changedIDs + ` FROM unnest(send($1))`

// Send is one caller's request to the SQL function send, which takes many at once.
type Send struct {
	// Request is a struct with the fields of send_request.
	Request any
	// Result points to a variable for each field of send_result.
	Result []any
	// Vaults are those of its readers. With none, it is sent alone.
	Vaults []int64

	done chan error
}

// A slot runs one batch at a time, of the sends that queued during the last. Nobody waits for
// company. Much of a send's cost is paid once for a batch: starting each statement, and the commit.
type slot struct {
	queue chan *Send
	turn  chan struct{} // held by the send that is running a batch
	// patience is how long the queue waits for that, so that one stuck batch stops nobody else.
	patience time.Duration
	fullSize int
}

// With more slots, batches get shorter and nothing gets faster. A longer batch saves little more, and
// leaves the server idle while PostgreSQL works through it.
func newSlots() []slot {
	slots := make([]slot, min(max(1, runtime.GOMAXPROCS(0)/2), 8))
	for i := range slots {
		slots[i] = slot{queue: make(chan *Send, 1024), turn: make(chan struct{}, 1), patience: 250 * time.Millisecond, fullSize: 12}
	}
	return slots
}

// errAlone tells a send to run in a transaction of its own. Nothing of it has been committed.
var errAlone = errors.New("run alone")

// Send runs a send, with whichever others are waiting.
func (s Scope) Send(ctx context.Context, send *Send) error {
	if err := s.share.enter(ctx); err != nil {
		return err
	}
	defer s.share.leave()
	err := errAlone
	if send.Vaults != nil {
		// A conversation keeps to one slot, so that two batches do not wait for each other's threads.
		err = s.db.sendInBatch(s.db.slots[slices.Min(send.Vaults)%int64(len(s.db.slots))], send)
	}
	if errors.Is(err, errAlone) {
		err = s.db.runSends(ctx, deadlockRetries, []*Send{send})
	}
	return Translate(err)
}

func (d *DB) sendInBatch(s slot, send *Send) error {
	send.done = make(chan error, 1)
	s.queue <- send
	for len(send.done) == 0 {
		select {
		case err := <-send.done:
			return err
		case s.turn <- struct{}{}:
			d.runBatch(s)
			<-s.turn
		case <-time.After(s.patience):
			d.runBatch(s)
		}
	}
	return <-send.done
}

func (d *DB) runBatch(s slot) {
	var batch []*Send
	for range s.fullSize {
		select {
		case send := <-s.queue:
			batch = append(batch, send)
		default:
		}
	}
	if batch == nil {
		return
	}
	err := d.runSends(context.Background(), 0, batch)
	// This is a lock that took too long. After any other failure the commit may or may not have happened, so nothing is run again.
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok && failure.SeverityUnlocalized == "ERROR" {
		err = errAlone
	}
	for _, send := range batch {
		send.done <- err
	}
}

func (d *DB) runSends(ctx context.Context, retries int, sends []*Send) error {
	requests := make([]any, len(sends))
	for i, send := range sends {
		requests[i] = send.Request
	}
	return d.run(ctx, retries, func(batch *pgx.Batch, changed *string) {
		batch.Queue(sendSQL, requests).Query(func(rows pgx.Rows) (err error) {
			for i := 0; err == nil && rows.Next(); i++ {
				err = rows.Scan(append(sends[i].Result, changed)...)
			}
			return err
		})
	})
}
