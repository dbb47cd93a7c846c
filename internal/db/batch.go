package db

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

var sendSQL = `SELECT *, ` + changedIDs + ` FROM unnest(send($1, $2))`

// Send is one caller's request to the SQL function send, which takes many at once.
type Send struct {
	// Request is a struct with the fields of send_request.
	Request any
	// Result points to a variable for each field of send_result.
	Result []any
	// Accounts are those whose rows it is expected to lock. With none, it is sent alone.
	Accounts []int64
	FileIDs  [][16]byte

	done chan error
}

// Proof stands for the scope's credential in a request to send.
func (s Scope) Proof() string { return s.proof }

// batcher makes concurrent sends as one. Much of a send's cost in PostgreSQL is paid once for a
// statement or a transaction: starting the executor, the table locks and the commit.
//
// Nobody waits for company. A send leaves at once unless every slot is busy, and those that queued
// meanwhile leave together. A full batch gains nothing by waiting, so it may take a spare slot.
type batcher struct {
	slots, spareSlots, fullSize int
	// patience is how long a send queues before it goes alone, so that one stuck batch stops nobody else.
	patience time.Duration

	mu      sync.Mutex
	waiting []*Send
	running int
	// inUse has the accounts of the running batches. Two that shared one would wait for each other's locks.
	inUse map[int64]bool
}

// With more slots, batches get shorter and nothing gets faster. A longer batch saves little more, and
// leaves the server idle while PostgreSQL works through it.
func newBatcher() *batcher {
	slots := min(max(1, runtime.GOMAXPROCS(0)/2), 8)
	return &batcher{slots: slots, spareSlots: slots, fullSize: 12, patience: 250 * time.Millisecond, inUse: map[int64]bool{}}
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
	if send.Accounts != nil {
		err = s.db.sendInBatch(send)
	}
	if errors.Is(err, errAlone) {
		err = s.db.runSends(ctx, deadlockRetries, []*Send{send})
	}
	return Translate(err)
}

func (d *DB) sendInBatch(send *Send) error {
	b := d.batcher
	send.done = make(chan error, 1)
	b.mu.Lock()
	b.waiting = append(b.waiting, send)
	batch := b.next()
	b.mu.Unlock()
	// The first batch runs here, which spares a lone send two changes of thread.
	if batch != nil {
		if batch = d.runBatch(batch); batch != nil {
			go d.runBatches(batch)
		}
	}
	select {
	case err := <-send.done:
		return err
	case <-time.After(b.patience):
	}
	b.mu.Lock()
	if at := slices.Index(b.waiting, send); at >= 0 {
		b.waiting = slices.Delete(b.waiting, at, at+1)
		send.done <- errAlone
	}
	b.mu.Unlock()
	return <-send.done
}

// next gives a slot to the next batch, if one may start. The caller holds mu.
func (b *batcher) next() (batch []*Send) {
	if b.running >= b.slots+b.spareSlots {
		return nil
	}
	for _, send := range b.waiting {
		if len(batch) < b.fullSize && !slices.ContainsFunc(send.Accounts, func(id int64) bool { return b.inUse[id] }) {
			batch = append(batch, send)
		}
	}
	if batch == nil || b.running >= b.slots && len(batch) < b.fullSize {
		return nil
	}
	b.running++
	b.waiting = slices.DeleteFunc(b.waiting, func(send *Send) bool { return slices.Contains(batch, send) })
	for _, send := range batch {
		for _, id := range send.Accounts {
			b.inUse[id] = true
		}
	}
	return batch
}

// finish frees a batch's slot, and returns the batch that takes it next, if any.
func (b *batcher) finish(batch []*Send) []*Send {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.running--
	for _, send := range batch {
		for _, id := range send.Accounts {
			delete(b.inUse, id)
		}
	}
	return b.next()
}

func (d *DB) runBatches(batch []*Send) {
	for batch != nil {
		batch = d.runBatch(batch)
	}
}

func (d *DB) runBatch(batch []*Send) (next []*Send) {
	err := d.runSends(context.Background(), 0, batch)
	// This is a lock that took too long. After any other failure the commit may or may not have happened, so nothing is run again.
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok && failure.SeverityUnlocalized == "ERROR" {
		err = errAlone
	}
	next = d.batcher.finish(batch)
	for _, send := range batch {
		send.done <- err
	}
	return next
}

func (d *DB) runSends(ctx context.Context, retries int, sends []*Send) error {
	requests := make([]any, len(sends))
	for i, send := range sends {
		requests[i] = send.Request
	}
	return d.run(ctx, retries, func(batch *pgx.Batch, changed *string) {
		batch.Queue(sendSQL, requests, sends[0].FileIDs).Query(func(rows pgx.Rows) error {
			for i := 0; rows.Next(); i++ {
				if err := rows.Scan(append(sends[i].Result, changed)...); err != nil {
					return err
				}
			}
			return rows.Err()
		})
	})
}

// learnTypes lets a connection write a struct as a send_request.
func learnTypes(ctx context.Context, conn *pgx.Conn) error {
	for _, name := range []string{"parley_api.send_request", "parley_api._send_request"} {
		loaded, err := conn.LoadType(ctx, name)
		if err != nil {
			return err
		}
		conn.TypeMap().RegisterType(loaded)
	}
	return nil
}
