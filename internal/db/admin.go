package db

import (
	"context"
	"fmt"
	"io/fs"
	"path"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/pressly/goose/v3"
)

// ConnectAdmin connects as the account in the URL, which may change the schema.
func ConnectAdmin(ctx context.Context, url string) (*pgx.Conn, error) {
	config, err := configFor(url, "none", nil)
	if err != nil {
		return nil, err
	}
	if err := requireOwnSessions(ctx, &config.ConnConfig.Config); err != nil {
		return nil, err
	}
	conn, err := pgx.ConnectConfig(ctx, config.ConnConfig)
	if err != nil {
		return nil, fmt.Errorf("connecting to the database: %w", err)
	}
	return conn, nil
}

// Schema is the version of this binary's tables.
func Schema() int64 {
	names, _ := fs.Glob(files, "migrations/*.sql")                       // fails only for a bad pattern
	version, _ := goose.NumericComponent(path.Base(names[len(names)-1])) // Migrate fails on a bad name
	return version
}

// Recreate drops all of Parley's data, and makes the empty tables of one schema version, with no rules.
func Recreate(ctx context.Context, admin *pgx.Conn, url string, schema int64) error {
	if _, err := admin.Exec(ctx, `DROP SCHEMA IF EXISTS parley_api, parley_private, parley CASCADE`); err != nil {
		return err
	}
	if err := createRoles(ctx, admin); err != nil {
		return err
	}
	_, err := migrateTables(ctx, url, schema)
	return err
}

// Alone runs work while no other process on the database runs work of that name. It waits its turn.
// The lock is on a connection of its own, so it ends with its holder and leaves the pool free.
func Alone(ctx context.Context, jobs *pgxpool.Pool, name string, work func() error) error {
	conn, err := pgx.ConnectConfig(ctx, jobs.Config().ConnConfig)
	if err != nil {
		return err
	}
	defer conn.Close(context.WithoutCancel(ctx))
	if _, err := conn.Exec(ctx, `SELECT pg_advisory_lock(hashtext('parley ' || $1))`, name); err != nil {
		return err
	}
	return work()
}
