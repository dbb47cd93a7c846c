package db

import (
	"bytes"
	"context"
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"path"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
)

// RulesVersion rises with each change to rules/, so that an older binary cannot put its own back.
const RulesVersion = 2

//go:embed migrations/*.sql rules
var files embed.FS

// Migrate brings a database up to this binary's tables and rules. The URL's account must be able
// to create roles and schemas. Nodes that start together take turns.
func Migrate(ctx context.Context, url string) error {
	conn, err := ConnectAdmin(ctx, url)
	if err != nil {
		return err
	}
	defer conn.Close(context.WithoutCancel(ctx))

	var version int
	if err := conn.QueryRow(ctx, `SELECT current_setting('server_version_num')::int, pg_advisory_lock(hashtext('parley migrate'))`).
		Scan(&version, nil); err != nil {
		return err
	}
	if version < 150000 {
		return fmt.Errorf("the database runs PostgreSQL %d, and Parley needs 15 or later", version/10000)
	}
	if err := createRoles(ctx, conn); err != nil {
		return err
	}
	if err := requireUpgradable(ctx, conn); err != nil {
		return err
	}
	migrated, err := migrateTables(ctx, url, math.MaxInt64)
	if err != nil {
		return fmt.Errorf("migrating tables: %w", err)
	}
	return pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) error { return applyRules(ctx, tx, migrated) })
}

// requireUpgradable fails for a database that this binary must leave as it is.
func requireUpgradable(ctx context.Context, admin *pgx.Conn) error {
	var installed, misplaced bool
	if err := admin.QueryRow(ctx, `
		SELECT to_regclass('parley.installation') IS NOT NULL,
		       to_regclass('parley.migrations') IS NOT NULL AND to_regclass('public.key_checks') IS NOT NULL`).Scan(&installed, &misplaced); err != nil {
		return err
	}
	if !installed && misplaced {
		return errors.New("an earlier Parley put its tables in the schema public and failed to start, so they hold no mail: use a new, empty database")
	} else if !installed {
		return nil
	}
	var version int // the oldest schemas have no such column
	if err := admin.QueryRow(ctx, `SELECT coalesce((to_jsonb(i) -> 'rules_version')::int, 0) FROM installation i`).Scan(&version); err != nil {
		return err
	}
	if version > RulesVersion {
		return fmt.Errorf("the database has rules of version %d and this Parley's are version %d: run a newer Parley", version, RulesVersion)
	}
	return nil
}

func migrateTables(ctx context.Context, url string, upTo int64) (migrated bool, err error) {
	config, err := configFor(url, "parley_owner", nil)
	if err != nil {
		return false, err
	}
	conn := stdlib.OpenDB(*config.ConnConfig)
	defer conn.Close()
	migrations, err := fs.Sub(files, "migrations")
	if err != nil {
		return false, err
	}
	provider, err := goose.NewProvider(goose.DialectPostgres, conn, migrations, goose.WithTableName("parley.migrations"))
	if err != nil {
		return false, err
	}
	stored, known, err := provider.GetVersions(ctx)
	if err != nil {
		return false, err
	}
	if stored > known {
		return false, fmt.Errorf("the database has schema %d and this Parley knows up to %d: run a newer Parley", stored, known)
	}
	results, err := provider.UpTo(ctx, upTo)
	return len(results) > 0, err
}

// ruleFiles lists the rules in the order that they apply: the types and policies that the rest
// build on, then each topic, then the privileges on all of them.
func ruleFiles() ([]string, error) {
	topics, err := fs.Glob(files, "rules/*/*.sql")
	base := slices.DeleteFunc(slices.Clone(topics), func(name string) bool { return path.Dir(name) != "rules/base" })
	topics = slices.DeleteFunc(topics, func(name string) bool { return path.Dir(name) == "rules/base" })
	return slices.Concat(base, topics, []string{"rules/privileges.sql"}), err
}

// readRules gives the files of rules in order, and a digest of them all.
func readRules() (names []string, sources [][]byte, digest [sha256.Size]byte, err error) {
	names, err = ruleFiles()
	sources = make([][]byte, len(names))
	for i := 0; i < len(names) && err == nil; i++ {
		sources[i], err = files.ReadFile(names[i])
	}
	return names, sources, sha256.Sum256(bytes.Join(sources, nil)), err
}

// applyRules replaces every function and policy, unless the database has this binary's already.
func applyRules(ctx context.Context, tx pgx.Tx, force bool) error {
	names, sources, digest, err := readRules()
	if err != nil {
		return err
	}
	var current bool
	if err := tx.QueryRow(ctx, `SELECT (rules_digest = $1 AND rules_version = $2) IS TRUE FROM installation`, digest[:], RulesVersion).
		Scan(&current); err != nil {
		return err
	}
	if current && !force {
		return nil
	}

	if _, err := tx.Exec(ctx, `
		SET LOCAL check_function_bodies = off;
		DROP SCHEMA IF EXISTS parley_api, parley_private CASCADE;
		CREATE SCHEMA parley_api AUTHORIZATION parley_rules;
		CREATE SCHEMA parley_private AUTHORIZATION parley_rules;
		GRANT USAGE ON SCHEMA parley, parley_api TO parley_owner, parley_rules, parley_reader, parley_jobs;
		GRANT USAGE ON SCHEMA parley_private TO parley_jobs;
		SET LOCAL ROLE parley_rules`); err != nil {
		return fmt.Errorf("clearing the old rules: %w", err)
	}
	for i, source := range sources {
		if _, err := tx.Exec(ctx, string(source)); err != nil {
			return fmt.Errorf("applying %s: %w", names[i], err)
		}
	}
	_, err = tx.Exec(ctx, `UPDATE installation SET rules_digest = $1, rules_version = $2`, digest[:], RulesVersion)
	return err
}
