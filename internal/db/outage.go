package db

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"parley/internal/refusal"
)

const (
	// answerTimeout is how long a host has to accept a connection or to answer a ping.
	answerTimeout = 5 * time.Second
	// queueTimeout is how long a query waits for its account's turn, and then for a connection.
	queueTimeout = 10 * time.Second

	stateTooManyConnections = "53300"
	stateDiskFull           = "53100"
)

var (
	errUnreachable = refusal.ServerBusy("The database cannot be reached.")
	errCrowded     = refusal.ServerBusy("The database has too much to do.")
	errDiskFull    = refusal.ServerBusy("The server's disk is full, so this could not be stored.").
			Then("Its operator must free some space. A send repeated with the same key is never doubled.")
)

// epoch is a stretch of time in which the database can be reached. Queries run under its context,
// so that they end with it and do not wait on a host that has vanished. Listen ends and starts epochs.
type epoch struct {
	context.Context
	end context.CancelFunc
}

type epochs struct{ latest atomic.Pointer[epoch] }

func (e *epochs) begin() (previous *epoch) {
	ctx, end := context.WithCancel(context.Background())
	return e.latest.Swap(&epoch{ctx, end})
}

func (e *epochs) current() *epoch { return e.latest.Load() }

// Reachable reports whether the database answered when it was last tried.
func (d *DB) Reachable() bool { return d.epochs.current().Err() == nil }

// Stat describes the pool.
func (d *DB) Stat() *pgxpool.Stat { return d.pool.Stat() }

func (d *DB) acquire(ctx context.Context) (*pgxpool.Conn, error) {
	if !d.Reachable() {
		return nil, errUnreachable
	}
	waiting, cancel := context.WithTimeout(ctx, queueTimeout)
	defer cancel()
	conn, err := d.pool.Acquire(waiting)
	switch {
	case err == nil || ctx.Err() != nil:
		return conn, err
	case waiting.Err() != nil:
		return nil, errCrowded
	case errors.Is(err, ErrBypassesPolicies):
		return nil, err
	}
	slog.WarnContext(ctx, "cannot connect to the database", "error", err)
	return nil, errUnreachable
}

// outage turns an error that comes of the database's state, and not of the query, into a refusal.
func outage(err error) error {
	failure, fromServer := errors.AsType[*pgconn.PgError](err)
	_, fromNetwork := errors.AsType[*net.OpError](err)
	switch {
	case fromServer && failure.Code == stateDiskFull:
		slog.Error("the database's disk is full", "error", err)
		return errDiskFull
	case fromServer && strings.HasPrefix(failure.Code, "57P"), // stopping, crashed or starting
		fromNetwork, errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, pgconn.ErrConnClosed):
		slog.Warn("lost a connection to the database", "error", err)
		return errUnreachable
	}
	return err
}
