package db

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

const searchPath = "parley, parley_api, parley_private, pg_temp"

// ErrSharedSessions means that the database's URL leads to a pooler in transaction or statement mode.
var ErrSharedSessions = errors.New("the database URL leads to a pooler that shares sessions between its clients (transaction pooling), " +
	"and Parley needs its own for roles, locks and LISTEN: use the database's direct address, or the pooler's session mode")

// configFor describes connections that run as role, with Parley's settings and any others.
func configFor(url, role string, others map[string]string) (*pgxpool.Config, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, fmt.Errorf("reading the database URL: %w", err)
	}
	settings := map[string]string{
		"role": role, "search_path": searchPath,
		// The rules count on seeing what committed while they waited for a lock.
		"default_transaction_isolation": "read committed",
	}
	maps.Copy(settings, others)
	config.ConnConfig.AfterConnect = func(ctx context.Context, conn *pgconn.PgConn) error { return setUpSession(ctx, conn, settings) }
	config.ConnConfig.RuntimeParams["application_name"] = "parley"
	// Of several hosts, only the primary will do. One that does not answer must not hold up the next.
	config.ConnConfig.ValidateConnect = requireWritable
	config.ConnConfig.ConnectTimeout = cmp.Or(config.ConnConfig.ConnectTimeout, answerTimeout)
	config.PingTimeout = answerTimeout
	return config, nil
}

// requireWritable is in place of pgx's own check, which panics if the connection is cut during its query.
func requireWritable(ctx context.Context, conn *pgconn.PgConn) error {
	result := conn.ExecParams(ctx, `SELECT 1 WHERE current_setting('transaction_read_only') = 'off'`, nil, nil, nil, nil).Read()
	if result.Err == nil && len(result.Rows) == 0 {
		return pgconn.ErrReadOnlyConnection
	}
	return result.Err
}

// setUpSession uses statements, because proxies and poolers drop or refuse start-up parameters.
func setUpSession(ctx context.Context, conn *pgconn.PgConn, settings map[string]string) error {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	var batch pgconn.Batch
	for name, value := range settings {
		batch.ExecParams(`SELECT set_config($1, $2, false)`, [][]byte{[]byte(name), []byte(value)}, nil, nil, nil)
	}
	// Nothing is acknowledged before it is on disk, whatever the server's default.
	batch.ExecParams(`SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'`, nil, nil, nil, nil)
	if _, err := conn.ExecBatch(ctx, &batch).ReadAll(); err != nil {
		return err
	}
	// A later transaction shows whether they last.
	got, err := textOf(ctx, conn, `SELECT current_setting('role') || ' ' || current_setting('search_path')`)
	if role, path, _ := strings.Cut(got, " "); err == nil && (role != settings["role"] || path != searchPath) {
		return fmt.Errorf("the connection did not keep its role and search path: %w", ErrSharedSessions)
	}
	return err
}

// requireOwnSessions fails if two clients can be given one server process, or one client two. It sets
// nothing, because such a pooler would pass the settings on to its other clients.
func requireOwnSessions(ctx context.Context, config *pgconn.Config) error {
	config = config.Copy()
	config.AfterConnect = nil
	var clients [2]*pgconn.PgConn
	for i := range clients {
		conn, err := pgconn.ConnectConfig(ctx, config)
		if err != nil {
			return fmt.Errorf("connecting to the database: %w", err)
		}
		defer conn.Close(context.WithoutCancel(ctx))
		clients[i] = conn
	}
	// A pooler that reuses its latest process shows in the change of client; one that takes turns, in the repeat.
	var processes [2]string
	for _, i := range []int{0, 0, 1, 1, 0, 1} {
		process, err := textOf(ctx, clients[i], `SELECT pg_backend_pid()`)
		if err != nil {
			return fmt.Errorf("connecting to the database: %w", err)
		}
		if processes[i] = cmp.Or(processes[i], process); process != processes[i] || process == processes[1-i] {
			return ErrSharedSessions
		}
	}
	return nil
}

// textOf runs a query of one value, and prepares no statement.
func textOf(ctx context.Context, conn *pgconn.PgConn, sql string) (string, error) {
	results, err := conn.Exec(ctx, sql).ReadAll()
	if err != nil {
		return "", err
	}
	return string(results[0].Rows[0][0]), nil
}
