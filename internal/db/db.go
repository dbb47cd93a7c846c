// Package db runs queries as a caller.
//
// PostgreSQL makes every permission decision. A Scope hands it a proof of the caller's cookie or
// token for one transaction; row policies then limit what a query returns, and every change goes
// through a function in rules/. Refusals that those functions raise come back as *refusal.Error.
package db

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strconv"
	"sync/atomic"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

const maxJobConnections = 4

// Limits are the operator's settings that the rules enforce.
type Limits struct {
	HourlySends     int64
	HourlyStrangers int64
	ThreadBudget    int64
	AttachmentQuota int64
	StorageQuota    int64
	// AccountWaiters sizes the queue for each account's share of the pool.
	AccountWaiters int64
}

// DB is a pool of connections under the serving role.
type DB struct {
	pool       *pgxpool.Pool
	slots      []slot
	roundTrips atomic.Int64
	// OnChange is told, after each commit, which parties, accounts and projects it touched.
	OnChange func(ids []int64)
	// OnLoss is told when connections to the database are likely to be dead.
	OnLoss func()

	epochs epochs
	shares shares
}

// Open connects as the serving role, and refuses if that role could get round row-level security.
func Open(ctx context.Context, url string, limits Limits) (*DB, error) {
	config, err := configFor(url, "parley_serve", map[string]string{
		"parley.hourly_sends":     strconv.FormatInt(limits.HourlySends, 10),
		"parley.hourly_strangers": strconv.FormatInt(limits.HourlyStrangers, 10),
		"parley.thread_budget":    strconv.FormatInt(limits.ThreadBudget, 10),
		"parley.attachment_quota": strconv.FormatInt(limits.AttachmentQuota, 10),
		"parley.storage_quota":    strconv.FormatInt(limits.StorageQuota, 10),
		// Every query here follows an index. Plans are made once for a connection, often while the
		// tables are still empty, so the planner is kept from choices that only suit an empty table.
		"plan_cache_mode":   "force_generic_plan",
		"enable_seqscan":    "off",
		"enable_bitmapscan": "off",
		"enable_hashjoin":   "off",
		"enable_mergejoin":  "off",
		"jit":               "off",
	})
	if err != nil {
		return nil, err
	}
	if !setsPoolSize(url) {
		config.MaxConns = 0 // pgx chose one for each of the host's cores, whatever a container may use
	}
	config.MaxConns = max(config.MaxConns, 8, int32(min(4*runtime.GOMAXPROCS(0), 32))) //nolint:gosec // at most 32
	config.AfterConnect = checkConnection
	pool, err := pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	if err := pool.Ping(ctx); err != nil {
		pool.Close()
		return nil, fmt.Errorf("connecting to the database: %w", err)
	}
	d := &DB{pool: pool, slots: newSlots(), OnChange: func([]int64) {}, OnLoss: func() {}, shares: shares{waiters: limits.AccountWaiters}}
	d.epochs.begin()
	return d, nil
}

// OpenJobs connects as the role of operator commands and background jobs, which sees every row.
// Nothing that answers a request may hold this pool.
func OpenJobs(ctx context.Context, url string) (*pgxpool.Pool, error) {
	config, err := configFor(url, "parley_jobs", nil)
	if err != nil {
		return nil, err
	}
	config.MaxConns = maxJobConnections
	return pgxpool.NewWithConfig(ctx, config)
}

func setsPoolSize(url string) bool {
	config, err := pgconn.ParseConfig(url)
	return err == nil && config.RuntimeParams["pool_max_conns"] != ""
}

// ErrBypassesPolicies means that the serving role has been given more than it may have.
var ErrBypassesPolicies = errors.New("the role parley_serve can bypass row-level security; " +
	"take away SUPERUSER, BYPASSRLS, CREATEROLE, REPLICATION and its membership of any role but parley_reader")

// Replication and the server's files give every row. Before PostgreSQL 16, CREATEROLE gives any role but a superuser.
const selectBypasses = `
	SELECT current_user <> 'parley_serve' OR EXISTS (
		SELECT FROM pg_roles WHERE pg_has_role(oid, 'MEMBER')
		AND (rolsuper OR rolbypassrls OR rolcreaterole OR rolreplication OR rolname IN (
			'parley_owner', 'parley_rules', 'parley_jobs', 'pg_read_server_files', 'pg_write_server_files', 'pg_execute_server_program')))`

func checkConnection(ctx context.Context, conn *pgx.Conn) error {
	var bypasses bool
	err := conn.QueryRow(ctx, selectBypasses).Scan(&bypasses)
	if err != nil {
		return err
	}
	if bypasses {
		return ErrBypassesPolicies
	}
	return learnTypes(ctx, conn)
}

// RoundTrips counts the transactions that have been run for callers. Each is one round trip.
func (d *DB) RoundTrips() int64 { return d.roundTrips.Load() }

// Ping reports whether the database answers.
func (d *DB) Ping(ctx context.Context) error { return d.pool.Ping(ctx) }

// Close waits for running queries and closes every connection.
func (d *DB) Close() { d.pool.Close() }
