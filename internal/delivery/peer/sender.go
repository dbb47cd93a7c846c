package peer

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"parley/internal/auth/caller"
	"parley/internal/core/message"
	"parley/internal/db"
	"parley/internal/delivery/live"
	"parley/internal/delivery/outbox"
	"parley/internal/job"
)

const (
	// topic is the id that the queue's rules publish.
	topic = -31
	// maxQueued is the length at which a server's queue takes no more messages.
	maxQueued = 100_000
	slowAfter = time.Second
	// While anything is queued, a sender looks this often for what has come due.
	backlogInterval = 500 * time.Millisecond
	renewInterval   = 2 * time.Second
	queryTimeout    = time.Minute
	// Under load, this pause after a short batch lets the next one fill. An idle link never waits for it.
	gatherTime = 20 * time.Millisecond
	// batchBytes leaves room for the escapes that JSON may add.
	batchBytes = MaxEnvelopeBytes / 8
)

// Listed servers need no slot, since the admin decides how many there are. Tests have fewer slots.
var unlistedAtOnce = 256

// Sender is the job that empties the queues for other servers. Each server's items go in order,
// in batches, on a goroutine of their own, so a server that is slow or down holds up no other.
type Sender struct {
	exchange *Exchange
	jobs     outbox.DB
	hub      *live.Hub
	unlisted *slots

	mu       sync.Mutex
	busy     map[string]bool
	turns    sync.WaitGroup
	finished job.Signal
	sending  context.Context
	stop     context.CancelFunc
}

// NewSender starts nothing.
func NewSender(exchange *Exchange, jobs outbox.DB, hub *live.Hub) *Sender {
	c := &Sender{exchange: exchange, jobs: jobs, hub: hub, unlisted: newSlots(unlistedAtOnce, slowAfter), busy: map[string]bool{}, finished: job.NewSignal()}
	c.sending, c.stop = context.WithCancel(context.Background())
	return c
}

// Schedule is part of job.Job. Every send to another server wakes it, so it rests between runs.
func (c *Sender) Schedule() job.Schedule {
	return job.Schedule{
		Name: "peers", Deadline: 10 * time.Second, AtStart: true, Every: time.Minute, Retry: 2 * time.Second,
		Topics: []int64{topic}, Wake: c.finished, Rest: 20,
	}
}

// Run starts a turn for each server that is due.
func (c *Sender) Run(ctx context.Context) (time.Duration, error) {
	c.mu.Lock()
	busy := slices.Collect(maps.Keys(c.busy))
	c.mu.Unlock()
	free, slow := c.unlisted.room()
	var listed, unlisted []string
	var hasMore bool
	if err := c.jobs.QueryRow(ctx, `SELECT * FROM take_turns($1, $2, $3)`, busy, free, slow).Scan(&listed, &unlisted, &hasMore); err != nil || !hasMore {
		return 0, err
	}
	for _, host := range listed {
		c.start(c.sending, host, nil)
	}
	for _, host := range unlisted {
		sending, held := c.unlisted.take(c.sending)
		c.start(sending, host, held)
	}
	return backlogInterval, nil
}

func (c *Sender) start(ctx context.Context, host string, held *slot) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.busy[host] = true
	c.turns.Go(func() {
		c.takeTurn(ctx, host, held)
		c.mu.Lock()
		delete(c.busy, host)
		c.mu.Unlock()
		c.finished.Send()
	})
}

// Stop ends the requests that are under way. Their items stay queued.
func (c *Sender) Stop(context.Context) error {
	c.stop()
	c.turns.Wait()
	return nil
}

func (c *Sender) takeTurn(ctx context.Context, host string, held *slot) {
	defer held.release()
	ctx, cancel := context.WithCancel(ctx)
	var renewing sync.WaitGroup
	renewing.Go(func() { c.keepTurn(ctx, host, cancel) })
	var err error
	for sent := 1; sent > 0 && err == nil; {
		if sent, err = c.sendBatch(ctx, host, held); sent > 1 && sent < maxItems/2 {
			time.Sleep(gatherTime)
		}
	}
	if err != nil && ctx.Err() != nil {
		err = nil
		if errors.Is(context.Cause(ctx), errGaveWay) {
			err = errGaveWay
		}
	}
	cancel()
	renewing.Wait()

	var failure Trouble
	if err != nil && !errors.As(err, &failure) {
		slog.ErrorContext(ctx, "cannot send to another server", "host", host, "error", err)
		failure = "This server could not prepare the request. Its log says why."
	}
	ctx, cancel = outbox.Recording(ctx)
	defer cancel()
	if _, err := c.jobs.Exec(ctx, `SELECT end_turn($1, $2, $3)`, host, db.Null(string(failure)), maxQueued); err != nil {
		slog.WarnContext(ctx, "cannot note the state of another server", "error", err)
	}
}

// keepTurn keeps other nodes off a server's queue, and ends a long request once the server is cut off.
func (c *Sender) keepTurn(ctx context.Context, host string, cutOff func()) {
	for wasListed := true; ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(renewInterval):
		}
		var isListed bool
		if c.jobs.QueryRow(ctx, `SELECT exchanges_with($1) FROM keep_turn($1, $2)`, host, maxQueued).Scan(&isListed) == nil {
			if wasListed && !isListed {
				cutOff()
			}
			wasListed = isListed
		}
	}
}

// queued is a row of read_items.
type queued struct {
	Number int64
	Item   []byte
	caller.WrappedVault
	WrappedKey, Subject, Body, Files []byte
}

// closing is what close_items takes for one item.
type closing struct {
	message.Answer
	Failed string `json:"failed,omitzero"`
}

// batch is the items for one request, and the answers so far by their numbers in the queue.
type batch struct {
	numbers []int64
	items   []Item
	files   []message.File
	closed  map[int64]closing
}

// sendBatch makes at most one request, and returns how many items it dealt with.
func (c *Sender) sendBatch(ctx context.Context, host string, held *slot) (int, error) {
	var rows []queued
	var hadStale, hasAnswered bool
	var scheme string
	var salt uuid.UUID
	err := c.transact(ctx, func(b *pgx.Batch) {
		b.Queue(`SELECT fail_stale_items($1, $2), coalesce(scheme_of($1), ''), key_salt,
			EXISTS (SELECT FROM peer_links WHERE host = $1 AND sent_at IS NOT NULL) FROM own_server`, host, maxItems).
			QueryRow(func(row pgx.Row) error { return row.Scan(&hadStale, &scheme, &salt, &hasAnswered) })
		db.QueueRows(b, &rows, `
			SELECT number, item, coalesce(account, 0), coalesce(key_version, 0), wrapped_vault, wrapped_key, sealed_subject, sealed_body, sealed_files
			FROM read_items($1, $2)`, host, maxItems)
	})
	if hadStale {
		return 1, err
	} else if err != nil || len(rows) == 0 {
		return 0, err
	}
	b, err := c.pack(rows)
	if err != nil {
		return 0, err
	} else if len(b.closed) > 0 {
		return 1, c.transact(ctx, func(queries *pgx.Batch) { queries.Queue(`SELECT close_items($1, $2)`, host, b.closed) })
	}

	var fileBytes int64
	for _, f := range b.files {
		fileBytes += int64(f.Size)
	}
	held.expect(fileBytes)
	if !hasAnswered { // a mistyped host, or an email address, must not have mail posted to some website
		if _, err := c.exchange.client.Keys(ctx, scheme, host); err != nil {
			return 0, err
		}
	}
	var answers []message.Answer
	if key := KeyOf(c.exchange.ring, salt); b.files != nil {
		answers, err = c.exchange.postWithFiles(ctx, key, scheme, host, b.items[0], b.files)
	} else {
		answers, err = c.exchange.client.Post(ctx, key, scheme, host, b.items)
	}
	if err != nil {
		return 0, err
	}
	var later []int64
	for i, answer := range answers {
		if answer.Later {
			later = append(later, b.numbers[i])
		} else {
			b.closed[b.numbers[i]] = closing{Answer: answer.Believed(b.items[i].To)}
		}
	}
	return len(answers), c.transact(ctx, func(queries *pgx.Batch) { queries.Queue(`SELECT note_sent($1, $2, $3)`, host, b.closed, later) })
}

// pack opens as many of the first items as fit one request. A message with files goes alone.
func (c *Sender) pack(rows []queued) (batch, error) {
	b, size := batch{closed: map[int64]closing{}}, 0
	for _, row := range rows {
		if row.Item == nil {
			b.closed[row.Number] = closing{Failed: "withdrawn"}
			continue
		}
		size += len(row.Item) + len(row.Subject) + len(row.Body)
		if b.items != nil && (size > batchBytes || row.Files != nil || b.files != nil) {
			break
		}
		var item Item
		if err := json.Unmarshal(row.Item, &item); err != nil {
			return b, err
		}
		if item.Kind == kindMessage {
			vault, err := c.exchange.gate.Unwrap(row.WrappedVault)
			if err != nil {
				return b, err
			}
			sealed := message.Sealed{ID: item.ID, WrappedKey: row.WrappedKey, Subject: row.Subject, Body: row.Body, Files: row.Files}
			if item.Subject, item.Body, b.files, err = sealed.Open(vault); err != nil {
				return b, err
			}
		}
		b.numbers, b.items = append(b.numbers, row.Number), append(b.items, item)
	}
	return b, nil
}

// transact runs queries in one transaction, and wakes those whom they concern.
func (c *Sender) transact(ctx context.Context, fill func(*pgx.Batch)) error {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	var queries pgx.Batch
	var changed string
	fill(&queries)
	queries.Queue(`SELECT coalesce(current_setting('parley.changed', true), '')`).QueryRow(func(row pgx.Row) error { return row.Scan(&changed) })
	err := c.jobs.SendBatch(ctx, &queries).Close()
	if ids := db.ParseIDs(changed); err == nil && ids != nil {
		c.hub.Publish(ids)
	}
	return err
}
