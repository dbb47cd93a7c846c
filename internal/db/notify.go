package db

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

const (
	listenerName = "parley-listener"
	pulse        = time.Second
)

// Notify sends payload to every node that listens.
func (d *DB) Notify(ctx context.Context, payload string) error {
	if !d.Reachable() {
		return errUnreachable
	}
	_, err := d.pool.Exec(ctx, `SELECT pg_notify('parley', $1)`, payload)
	return err
}

// Listen passes each notification to heard, on a connection of its own, until that fails or ctx
// ends. It calls missed whenever notifications may have been lost: once it is listening, and when
// another node has gone, perhaps between a commit and its notification.
//
// It is also what notices an outage: from when it cannot connect until it can, queries fail at once.
func (d *DB) Listen(ctx context.Context, missed func(), heard func(payload string)) error {
	conn, err := d.connectListener(ctx)
	if err != nil {
		return err
	}
	defer conn.Close(context.WithoutCancel(ctx))
	nodes, err := listeners(ctx, conn)
	if err == nil {
		missed()
	}
	for err == nil {
		if err = hearUntilPulse(ctx, conn, heard); err != nil {
			break
		}
		before := nodes
		nodes, err = listeners(ctx, conn)
		if err == nil && slices.ContainsFunc(before, func(node int32) bool { return !slices.Contains(nodes, node) }) {
			missed()
		}
	}
	if ctx.Err() == nil {
		// Whatever ended this connection has probably ended the others.
		d.pool.Reset()
		d.OnLoss()
		// Queries on silent connections would hold the pool for a minute, even if another host now answers.
		if errors.Is(err, context.DeadlineExceeded) {
			d.epochs.begin().end()
		}
	}
	return err
}

func (d *DB) connectListener(ctx context.Context) (*pgx.Conn, error) {
	config := d.pool.Config().ConnConfig
	config.RuntimeParams["application_name"] = listenerName
	setUp := config.AfterConnect
	config.AfterConnect = func(ctx context.Context, conn *pgconn.PgConn) error {
		if err := setUp(ctx, conn); err != nil {
			return err
		}
		ctx, cancel := context.WithTimeout(ctx, answerTimeout)
		defer cancel()
		return conn.Exec(ctx, `LISTEN parley`).Close()
	}
	conn, err := pgx.ConnectConfig(ctx, config)
	failure, answered := errors.AsType[*pgconn.PgError](err)
	switch {
	case ctx.Err() != nil:
	case err == nil && !d.Reachable():
		slog.InfoContext(ctx, "the database is back", "address", conn.PgConn().Conn().RemoteAddr().String())
		d.epochs.begin()
	case answered && failure.Code == stateTooManyConnections:
		slog.WarnContext(ctx, "the database has no connection to spare for wake-ups", "error", err)
	case err != nil && d.Reachable():
		slog.ErrorContext(ctx, "the database cannot be reached; requests get 503 until it can", "error", err)
		d.epochs.current().end()
	}
	return conn, err
}

func hearUntilPulse(ctx context.Context, conn *pgx.Conn, heard func(payload string)) error {
	beat, cancel := context.WithTimeout(ctx, pulse)
	defer cancel()
	for {
		notification, err := conn.WaitForNotification(beat)
		if err != nil && beat.Err() != nil {
			return ctx.Err()
		} else if err != nil {
			return err
		}
		heard(notification.Payload)
	}
}

// listeners names every node's connection for wake-ups. An answer also shows that this one is alive.
func listeners(ctx context.Context, conn *pgx.Conn) (nodes []int32, err error) {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	err = conn.QueryRow(ctx, `SELECT ARRAY(SELECT pid FROM pg_stat_activity WHERE application_name = $1 AND datname = current_database())`,
		listenerName).Scan(&nodes)
	return nodes, err
}
