package db

import (
	"context"
	"encoding/hex"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"parley/internal/refusal"
)

const (
	queryTimeout    = 60 * time.Second
	deadlockRetries = 3

	stateRefusal  = "PA000"
	stateDeadlock = "40P01"
	stateBadText  = "22021"
	stateInternal = "XX000"
)

// Scope runs queries as the holder of one credential.
type Scope struct {
	db    *DB
	proof string
	share *share
}

// As returns the scope of the credential that proof comes from.
func (d *DB) As(proof []byte) Scope { return Scope{db: d, proof: hex.EncodeToString(proof)} }

// Proof stands for the scope's credential in a request to send.
func (s Scope) Proof() string { return s.proof }

// Anonymous returns the scope of someone who has not signed in.
func (d *DB) Anonymous() Scope { return Scope{db: d} }

// Batch runs the queries that fill queues, in one transaction and one round trip. It fails as
// unauthenticated if the credential is no longer good. After a deadlock, fill is called again.
func (s Scope) Batch(ctx context.Context, fill func(*pgx.Batch)) error {
	return s.run(ctx, func(batch *pgx.Batch, changed *string) {
		if s.proof != "" {
			batch.Queue(`SELECT enter()`+withProof(1), s.proof)
		}
		fill(batch)
		batch.Queue(`SELECT ` + changedIDs).QueryRow(func(row pgx.Row) error { return row.Scan(changed) })
	})
}

// ReadAfter is Batch for queries that change nothing. It opens with a call of any parley_api
// function that checks the credential. Only that call may write, since only its wake-ups are collected.
func (s Scope) ReadAfter(ctx context.Context, opening string, fill func(*pgx.Batch)) error {
	return s.run(ctx, func(batch *pgx.Batch, changed *string) {
		queueCall(batch, changed, nil, callSQL(opening)+withProof(1), s.proof)
		fill(batch)
	})
}

// Call evaluates one call of a parley_api function, such as "resume($1)", and scans its value into
// result unless that is nil. Those functions check the credential themselves, so one statement does.
func (s Scope) Call(ctx context.Context, result any, call string, args ...any) error {
	args = append(args, s.proof)
	return s.run(ctx, func(batch *pgx.Batch, changed *string) {
		queueCall(batch, changed, result, callSQL(call)+withProof(len(args)), args...)
	})
}

const changedIDs = `coalesce(current_setting('parley.changed', true), '')`

func callSQL(call string) string { return "SELECT " + call + ", " + changedIDs }

func withProof(parameter int) string {
	return " FROM set_config('parley.proof', $" + strconv.Itoa(parameter) + ", true)"
}

func queueCall(batch *pgx.Batch, changed *string, result any, sql string, args ...any) {
	batch.Queue(sql, args...).QueryRow(func(row pgx.Row) error { return row.Scan(result, changed) })
}

// run waits for the account's turn.
func (s Scope) run(ctx context.Context, fill func(batch *pgx.Batch, changed *string)) error {
	if err := s.share.enter(ctx); err != nil {
		return err
	}
	defer s.share.leave()
	return Translate(s.db.run(ctx, deadlockRetries, fill))
}

var errRulesReplaced = errors.New("the rules were replaced")

// run is one transaction in one round trip.
func (d *DB) run(ctx context.Context, retries int, fill func(batch *pgx.Batch, changed *string)) error {
	err := d.runOnOneConnection(ctx, retries, fill)
	if errors.Is(err, errRulesReplaced) {
		err = d.runOnOneConnection(ctx, retries, fill)
	}
	return err
}

func (d *DB) runOnOneConnection(ctx context.Context, retries int, fill func(batch *pgx.Batch, changed *string)) error {
	conn, err := d.acquire(ctx)
	if err != nil {
		return err
	}
	defer conn.Release()
	// Once sent, a transaction finishes even if the caller leaves, so its wake-ups are not lost.
	ctx, cancel := context.WithTimeout(d.epochs.current(), queryTimeout)
	defer cancel()

	for ; ; retries-- {
		var batch pgx.Batch
		var changed string
		fill(&batch, &changed)
		d.roundTrips.Add(1)
		err := conn.SendBatch(ctx, &batch).Close()
		if err == nil {
			if ids := ParseIDs(changed); len(ids) > 0 {
				d.OnChange(ids)
			}
			return nil
		}
		if errors.Is(ctx.Err(), context.Canceled) {
			return errUnreachable
		}
		failure, ok := errors.AsType[*pgconn.PgError](err)
		if ok && failure.Code == stateInternal && strings.Contains(failure.Message, "cache lookup failed for type") {
			d.pool.Reset() // another node has replaced the rules, so the types that these connections know are gone
			return errRulesReplaced
		}
		if !ok || failure.Code != stateDeadlock || retries == 0 {
			return err
		}
	}
}

// ParseIDs reads ids separated by spaces.
func ParseIDs(text string) []int64 {
	var ids []int64
	for field := range strings.FieldsSeq(text) {
		if id, err := strconv.ParseInt(field, 10, 64); err == nil {
			ids = append(ids, id)
		}
	}
	return ids
}

// Translate turns an error that a rule raised for the caller into a refusal.
func Translate(err error) error {
	failure, ok := errors.AsType[*pgconn.PgError](err)
	switch {
	case ok && failure.Code == stateRefusal:
		return &refusal.Error{Code: refusal.Code(failure.Detail), Message: failure.Message, Next: failure.Hint}
	case ok && failure.Code == stateBadText:
		return refusal.New(refusal.Invalid, "A name or option holds a NUL character or broken Unicode.")
	}
	return outage(err)
}

// QueueRows adds a query to a batch. Its columns fill the fields of each T in order.
func QueueRows[T any](batch *pgx.Batch, into *[]T, sql string, args ...any) {
	batch.Queue(sql, args...).Query(func(rows pgx.Rows) (err error) {
		*into, err = pgx.CollectRows(rows, pgx.RowToStructByPos[T])
		return err
	})
}

// Rows runs one query. Its columns fill the fields of each T in order.
func Rows[T any](ctx context.Context, s Scope, sql string, args ...any) (rows []T, err error) {
	err = s.Batch(ctx, func(batch *pgx.Batch) { QueueRows(batch, &rows, sql, args...) })
	return rows, err
}

// One is Rows for a single thing. With no row it says that there is no such "what".
func One[T any](ctx context.Context, s Scope, what, sql string, args ...any) (row T, err error) {
	rows, err := Rows[T](ctx, s, sql, args...)
	if err != nil {
		return row, err
	}
	if len(rows) == 0 {
		return row, refusal.NoSuch(what)
	}
	return rows[0], nil
}

// Value runs a query that gives exactly one row of one column.
func Value[T any](ctx context.Context, s Scope, sql string, args ...any) (value T, err error) {
	err = s.Batch(ctx, func(batch *pgx.Batch) {
		batch.Queue(sql, args...).QueryRow(func(row pgx.Row) error { return row.Scan(&value) })
	})
	return value, err
}

// Null turns a zero value into SQL's NULL.
func Null[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}
