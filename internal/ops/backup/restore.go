package backup

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"parley/internal/auth/caller"
	"parley/internal/bucket"
	"parley/internal/db"
	"parley/internal/keyring"
)

// Checked is a backup that is whole, with a ledger that the key opens.
type Checked struct {
	dir      string
	manifest manifest
	ledger   ledger
	vaults   map[int64]*keyring.Vault
}

// Check reads all of the backup in dir, and its ledger from one of ledgerDirs. It changes nothing.
func Check(dir string, ledgerDirs []string, ring *keyring.Ring) (c Checked, err error) {
	c = Checked{dir: dir, vaults: map[int64]*keyring.Vault{}}
	if c.manifest, err = verify(dir); err != nil {
		return c, err
	}
	if c.ledger, err = findLedger(c.manifest.header, ledgerDirs); err != nil {
		return c, err
	}
	var vaults []struct {
		ID      int64  `json:"account_id"`
		Version int    `json:"key_version"`
		Wrapped string `json:"wrapped"`
	}
	if err := json.Unmarshal(c.ledger.Tables["vaults"], &vaults); err != nil {
		return c, fmt.Errorf("reading the ledger's keys: %w", err)
	}
	for _, v := range vaults {
		wrapped, _ := hex.DecodeString(strings.TrimPrefix(v.Wrapped, `\x`)) // what is not hex does not unwrap
		if c.vaults[v.ID], err = ring.Unwrap(v.ID, v.Version, wrapped); err != nil {
			return c, fmt.Errorf("this is not the key that the ledger was encrypted with (version %d): pass the original with --keys", v.Version)
		}
	}
	return c, nil
}

// Times are the moments that the backup and the ledger show.
func (c Checked) Times() (backup, ledger time.Time) { return c.manifest.At, c.ledger.At }

// RequireWhole fails for a database whose restore was cut short, which still has what the ledger would revoke.
func RequireWhole(ctx context.Context, jobs *pgxpool.Pool) error {
	var restoring bool
	err := jobs.QueryRow(ctx, `SELECT restoring FROM installation`).Scan(&restoring)
	if restoring {
		return errors.New(`a restore into this database has not finished: run "parley restore" again`)
	}
	return err
}

// Restore fills a database that has no accounts, and brings it up to this binary's schema. The
// stored files go in a new folder of the bucket, or with nil in the database.
func (c Checked) Restore(ctx context.Context, adminURL string, into *bucket.Bucket) error {
	admin, err := db.ConnectAdmin(ctx, adminURL)
	if err != nil {
		return err
	}
	defer admin.Close(context.WithoutCancel(ctx))
	if _, err := admin.Exec(ctx, `SELECT pg_advisory_lock(hashtext('parley restore'))`); err != nil {
		return err
	}
	if err := requireEmpty(ctx, admin); err != nil {
		return err
	}
	// A restore that was cut short may have begun to fill a folder. Any other database has none to give.
	folder := uuid.New()
	_ = admin.QueryRow(ctx, `SELECT bucket_folder FROM installation WHERE restoring`).Scan(&folder)
	if into != nil {
		into = into.In(folder)
		if err := into.Check(ctx); err != nil {
			return err
		}
	}
	if err := db.Recreate(ctx, admin, adminURL, c.manifest.Schema); err != nil {
		return err
	}
	if err := pgx.BeginFunc(ctx, admin, func(tx pgx.Tx) error { return c.load(ctx, tx, folder) }); err != nil {
		return err
	}
	if err := db.Migrate(ctx, adminURL); err != nil {
		return err
	}
	if c.manifest.Files != nil {
		if err := pgx.BeginFunc(ctx, admin, func(tx pgx.Tx) error { return c.loadFiles(ctx, tx, into) }); err != nil {
			return err
		}
	}
	if err := pgx.BeginFunc(ctx, admin, func(tx pgx.Tx) error { return c.applyLedger(ctx, tx) }); err != nil {
		return fmt.Errorf("applying the ledger: %w", err)
	}
	return nil
}

func requireEmpty(ctx context.Context, admin *pgx.Conn) error {
	var migrated, filled, served bool
	if err := admin.QueryRow(ctx, `SELECT to_regclass('parley.nodes') IS NOT NULL`).Scan(&migrated); err != nil {
		return err
	}
	sql := `SELECT to_regclass('parley.accounts') IS NOT NULL, false`
	if migrated {
		sql = `SELECT EXISTS (SELECT FROM accounts) AND NOT restoring, EXISTS (SELECT FROM nodes WHERE expires_at > now()) FROM installation`
	}
	switch err := admin.QueryRow(ctx, sql).Scan(&filled, &served); {
	case err != nil:
		return err
	case filled:
		return errors.New("the database is not empty: restore into a new --data folder or a new database")
	case served:
		return errors.New("a server is running on this database: stop it first")
	}
	return nil
}

func (c Checked) load(ctx context.Context, tx pgx.Tx, folder uuid.UUID) error {
	for _, t := range c.manifest.Tables {
		if err := t.copyIn(ctx, tx, c.dir); err != nil {
			return fmt.Errorf("restoring %s: %w", t.Name, err)
		}
	}
	if c.manifest.Files != nil {
		if _, err := tx.Exec(ctx, `UPDATE installation SET bucket_folder = $1`, folder); err != nil {
			return err
		}
	}
	_, err := tx.Exec(ctx, `UPDATE installation SET restoring = true, rules_digest = NULL;`+advanceIdentities)
	return err
}

func (t table) copyIn(ctx context.Context, tx pgx.Tx, dir string) error {
	file, err := os.Open(t.path(dir))
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err := tx.Exec(ctx, `DELETE FROM `+t.identifier()); err != nil { // a migration may have put rows there
		return err
	}
	if _, err := tx.Conn().PgConn().CopyFrom(ctx, file, `COPY `+t.target()+` FROM STDIN (FORMAT binary)`); err != nil {
		return err
	}
	_, err = tx.Exec(ctx, `ANALYZE `+t.identifier())
	return err
}

const advanceIdentities = `DO $$
	DECLARE
		c record;
	BEGIN
		FOR c IN SELECT attrelid::regclass::text AS tab, attname FROM pg_attribute JOIN pg_class t ON t.oid = attrelid
		         WHERE relnamespace = 'parley'::regnamespace AND relkind = 'r' AND attidentity <> '' LOOP
			EXECUTE format('SELECT setval(pg_get_serial_sequence(%L, %L), max(%2$I)) FROM %1$s', c.tab, c.attname);
		END LOOP;
	END $$`

// HasChoices reports whether the ledger has owners' choices. Those of the first release do not.
func (c Checked) HasChoices() bool { return c.ledger.Tables["project_members"] != nil }

func (c Checked) applyLedger(ctx context.Context, tx pgx.Tx) error {
	since := c.ledger.Tables
	var before pgx.Batch
	before.Queue(`SELECT repeat_deletions($1)`, since["parties"])
	if c.HasChoices() {
		before.Queue(`SELECT repeat_departures($1, $2, $3)`, since["projects"], since["project_members"], since["seats"])
		before.Queue(`SELECT repeat_clearings($1)`, since["cleared_threads"])
	}
	if err := tx.SendBatch(ctx, &before).Close(); err != nil {
		return err
	}
	tables, err := listTables(ctx, tx, `relname IN (SELECT name FROM ledger_tables())`)
	if err != nil {
		return err
	}
	for _, t := range tables {
		if rows, ok := since[t.Name]; ok {
			if _, err := tx.Exec(ctx, `SELECT adopt_rows($1::text::regclass, $2)`, t.identifier(), rows); err != nil {
				return fmt.Errorf("%s: %w", t.Name, err)
			}
		}
	}
	if err := c.foundHomes(ctx, tx); err != nil {
		return err
	}
	var after pgx.Batch
	after.Queue(`SELECT settle_newcomers($1)`, !c.HasChoices())
	after.Queue(`SELECT settle_choices()`)
	after.Queue(`SELECT tell_of_restore($1, $2)`, c.manifest.At, c.HasChoices())
	after.Queue(`UPDATE installation SET restoring = false, ledger_generation = greatest(ledger_generation, $1)`, c.ledger.Generation)
	after.Queue(advanceIdentities)
	return tx.SendBatch(ctx, &after).Close()
}

// foundHomes gives a home project to each account that neither the backup nor the ledger has one for.
func (c Checked) foundHomes(ctx context.Context, tx pgx.Tx) error {
	rows, _ := tx.Query(ctx, `SELECT account_id FROM vaults EXCEPT SELECT owner_id FROM projects WHERE is_home`)
	homeless, err := pgx.CollectRows(rows, pgx.RowTo[int64])
	for _, id := range homeless {
		home := caller.NewVault()
		if _, err := tx.Exec(ctx, `SELECT add_project($1, id, handle || '/home', $3) FROM accounts WHERE id = $2`,
			home.ID, id, c.vaults[id].WrapVault(home)); err != nil {
			return err
		}
	}
	return err
}
