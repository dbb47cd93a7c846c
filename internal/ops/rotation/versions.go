package rotation

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"parley/internal/auth/caller"
	"parley/internal/db"
	"parley/internal/keyring"
)

// Version is one version of the key-encryption key.
type Version struct {
	Number, Accounts int
	// NeededFor says why it must stay. It is empty once the version can be dropped.
	NeededFor string
}

// Versions lists those that the database knows, oldest first.
func Versions(ctx context.Context, jobs *pgxpool.Pool) ([]Version, error) {
	// A repeated OAuth refresh gets its answer by deriving it again, under the key of the first.
	// Nodes take a moment to switch, so the window runs from a little after the activation.
	rows, _ := jobs.Query(ctx, `
		SELECT k.version, used.accounts, CASE
			WHEN k.version = current.version THEN 'it is the current version'
			WHEN k.version > current.version THEN 'a rotation to it has begun; run "parley keys rotate" to finish'
			WHEN used.accounts > 0 OR EXISTS (SELECT FROM nodes WHERE expires_at > now() AND wraps_under = k.version)
			THEN 'the rotation from it is unfinished; run "parley keys rotate"'
			WHEN grace.ends > now() THEN format('a recent OAuth refresh may be repeated for %s more seconds', ceil(date_part('epoch', grace.ends - now())))
			ELSE '' END
		FROM key_checks k, key_checks current,
		LATERAL (SELECT count(*) FROM vaults WHERE key_version = k.version) used(accounts),
		LATERAL (SELECT max(rotated_at) + (SELECT max(refresh_grace) FROM nodes WHERE expires_at > now()) FROM oauth_sign_ins
		         WHERE rotated_at < current.activated_at + $1::interval) grace(ends)
		WHERE current.version = wrapping_version() ORDER BY 1`, reportInterval)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Version])
}

// Drop destroys the versions before the current one, or says why one of them must stay. It calls
// save before a key leaves the file, so that no ledger is left that needs it.
func (r Rotation) Drop(ctx context.Context, save func() error) (dropped []int, err error) {
	err = db.Alone(ctx, r.Jobs, "keys", func() error {
		ring, err := r.load(ctx)
		if err != nil {
			return err
		}
		versions, err := Versions(ctx, r.Jobs)
		if err != nil {
			return err
		}
		for _, v := range versions {
			if v.Number < ring.Current() && v.NeededFor != "" {
				return fmt.Errorf("version %d must stay: %s", v.Number, v.NeededFor)
			}
		}
		// The vaults' foreign key refuses this, or any later use of the version.
		if _, err := r.Jobs.Exec(ctx, `DELETE FROM key_checks WHERE version < $1`, ring.Current()); err != nil {
			return err
		}
		if err := save(); err != nil {
			return err
		}
		dropped = slices.DeleteFunc(ring.Versions(), func(version int) bool { return version >= ring.Current() })
		for _, version := range dropped {
			if !keyring.IsFile(r.Source) {
				fmt.Fprintf(r.Notes, "The keys are not in a file, so take version %d out of them yourself.\n", version)
			} else if err := keyring.Erase(r.Source, version); err != nil {
				return fmt.Errorf("nothing needs version %d, but you must take it out of the keys yourself: %w", version, err)
			}
		}
		_, err = r.Jobs.Exec(ctx, `SELECT announce('keys')`)
		return err
	})
	return dropped, err
}

// Newest tells the admin the latest version, and whether they have said that it is saved elsewhere.
func Newest(ctx context.Context, me *caller.Caller) (version int32, saved bool, err error) {
	row, err := db.One[struct {
		Version int32
		Saved   bool
	}](ctx, me.DB, "key", `SELECT * FROM newest_key()`)
	return row.Version, row.Saved, err
}

// NoteSaved records the admin's word that there is a copy of this version elsewhere.
func NoteSaved(ctx context.Context, me *caller.Caller, version int32) error {
	return me.DB.Call(ctx, nil, "note_key_saved($1)", version)
}
