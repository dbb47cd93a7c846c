// Package rotation moves every account's keys to a new version of the key-encryption key, while serving.
//
// No key passes through the database, so each node reads the new version from its own key source.
// A version is first announced. It is activated only once every running node has reported that it
// holds it, and only then is anything wrapped under it. Each step is stored, so a rotation that is
// stopped anywhere goes on when it is run again.
package rotation

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"parley/internal/auth/caller"
	"parley/internal/db"
	"parley/internal/keyring"
	"parley/internal/ops/operator"
)

const (
	vaultsPerBatch = 500
	pollInterval   = 100 * time.Millisecond
	// Nodes that read the same file answer well within this, and are not worth a line.
	quietWait = 2 * time.Second
)

// Rotation is an operator's hold on a database and its keys.
type Rotation struct {
	Jobs   *pgxpool.Pool
	Source string // as keyring.Load takes it
	// Notes gets a line for each step, and Progress the number of accounts after each batch.
	Notes    io.Writer
	Progress func(done, total int)
}

// Rotate finishes the rotation that is under way, or else does a new one. It returns the version.
func (r Rotation) Rotate(ctx context.Context) (version int, err error) {
	err = db.Alone(ctx, r.Jobs, "keys", func() error {
		ring, err := r.announce(ctx)
		if err != nil {
			return err
		}
		version = ring.Current()
		if err := r.awaitNodes(ctx, fmt.Sprintf("to get version %d; copy it into the keys of each", version), `$1 <> ALL (checks)`, ring.Check(version)); err != nil {
			return err
		}
		if _, err := r.Jobs.Exec(ctx, `UPDATE key_checks SET activated_at = now() WHERE version = $1 AND activated_at IS NULL`, version); err != nil {
			return err
		}
		if err := r.awaitNodes(ctx, fmt.Sprintf("to wrap under version %d", version), `wraps_under <> $1`, version); err != nil {
			return err
		}
		return r.rewrap(ctx, ring)
	})
	return version, err
}

func (r Rotation) load(ctx context.Context) (*keyring.Ring, error) {
	ring, err := keyring.Load(r.Source)
	if err != nil {
		return nil, err
	}
	return ring, operator.AdoptKey(ctx, r.Jobs, ring)
}

// announce returns a ring that wraps under the version to rotate to, which is on disk by then.
func (r Rotation) announce(ctx context.Context) (*keyring.Ring, error) {
	ring, err := r.load(ctx)
	if err != nil {
		return nil, err
	}
	var unfinished bool
	if err := r.Jobs.QueryRow(ctx, `SELECT EXISTS (SELECT FROM vaults WHERE key_version <> $1)`, ring.Current()).Scan(&unfinished); err != nil {
		return nil, err
	}
	version := slices.Max(ring.Versions())
	if version == ring.Current() && !unfinished {
		version++
		byHand := fmt.Sprintf(`add the line that "parley keys new --key-version %d" prints to the keys here and on every node, then run this again`, version)
		if !keyring.IsFile(r.Source) {
			return nil, fmt.Errorf("the keys are not in a file: %s", byHand)
		}
		if err := keyring.NewVersion(version).AppendTo(r.Source); err != nil {
			return nil, fmt.Errorf("%w: %s", err, byHand)
		}
		fmt.Fprintf(r.Notes, "Added version %d to %s. Keep a copy somewhere else: without it, no message can be read.\n", version, r.Source)
		if ring, err = keyring.Load(r.Source); err != nil {
			return nil, err
		}
	}
	ring.Become(ring, version)
	// Nothing is wrapped under a version that was never activated, so another key may take its place.
	_, err = r.Jobs.Exec(ctx, `
		INSERT INTO key_checks AS k (version, check_value, activated_at) VALUES ($1, $2, NULL)
		ON CONFLICT (version) DO UPDATE SET check_value = $2, is_saved = false WHERE k.activated_at IS NULL AND k.check_value <> $2`,
		version, ring.Check(version))
	return ring, err
}

// awaitNodes returns once no running node is behind.
func (r Rotation) awaitNodes(ctx context.Context, what, behind string, arg any) error {
	if _, err := r.Jobs.Exec(ctx, `SELECT announce('keys')`); err != nil {
		return err
	}
	var told []string
	for start := time.Now(); ; time.Sleep(pollInterval) {
		rows, _ := r.Jobs.Query(ctx, `SELECT name FROM nodes WHERE expires_at > now() AND `+behind+` ORDER BY name`, arg)
		names, err := pgx.CollectRows(rows, pgx.RowTo[string])
		if err != nil || len(names) == 0 {
			return err
		}
		if time.Since(start) > quietWait && !slices.Equal(names, told) {
			fmt.Fprintf(r.Notes, "Waiting for these nodes %s: %s\n", what, strings.Join(names, ", "))
			told = names
		}
	}
}

func (r Rotation) rewrap(ctx context.Context, ring *keyring.Ring) error {
	var done, total int
	if err := r.Jobs.QueryRow(ctx, `SELECT count(*) FILTER (WHERE key_version = $1), count(*) FROM vaults`, ring.Current()).Scan(&done, &total); err != nil {
		return err
	}
	for after := int64(-1); ; {
		r.Progress(done, max(done, total))
		rows, _ := r.Jobs.Query(ctx, `
			SELECT account_id, key_version, wrapped FROM vaults WHERE account_id > $1 AND key_version <> $2 ORDER BY account_id LIMIT $3`,
			after, ring.Current(), vaultsPerBatch)
		old, err := pgx.CollectRows(rows, pgx.RowToStructByPos[caller.WrappedVault])
		if err != nil || len(old) == 0 {
			return err
		}
		ids, wrapped := make([]int64, len(old)), make([][]byte, len(old))
		for i, w := range old {
			vault, err := ring.Unwrap(w.ID, w.Version, w.Wrapped)
			if err != nil {
				return fmt.Errorf("account %d: %w", w.ID, err)
			}
			ids[i], wrapped[i], after = w.ID, ring.Wrap(vault), w.ID
		}
		if _, err := r.Jobs.Exec(ctx, `
			UPDATE vaults SET key_version = $1, wrapped = fresh.wrapped
			FROM unnest($2::bigint[], $3::bytea[]) fresh(id, wrapped) WHERE account_id = fresh.id`, ring.Current(), ids, wrapped); err != nil {
			return err
		}
		done += len(old)
	}
}
