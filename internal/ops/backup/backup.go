// Package backup copies a database out and in again, without undoing a deletion or a revocation.
//
// A backup is a folder with a file for each table and each stored file, and a manifest. It has no key
// that opens it. The accounts' wrapped keys are in the ledger, one file that is always rewritten, which
// also holds the present state of every account, way to sign in and owner's choice. A restore takes
// mail from the backup, and all of those from the ledger.
package backup

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"parley/internal/ops/filestore"
)

// selectTables lists every table after those that it refers to.
const selectTables = `
	WITH RECURSIVE ranked(id, path) AS (
		SELECT oid, ARRAY[oid] FROM pg_class WHERE relnamespace = 'parley'::regnamespace AND relkind = 'r'
		UNION ALL SELECT conrelid, path || conrelid FROM ranked JOIN pg_constraint ON confrelid = id AND conrelid <> ALL (path))
	SELECT relname::text AS name,
	       ARRAY(SELECT attname::text FROM pg_attribute WHERE attrelid = id AND attnum > 0 AND NOT attisdropped AND attgenerated = '' ORDER BY attnum) AS columns
	FROM ranked JOIN pg_class c ON c.oid = id WHERE `

func listTables(ctx context.Context, tx pgx.Tx, where string) ([]table, error) {
	rows, _ := tx.Query(ctx, selectTables+where+` GROUP BY id, relname ORDER BY max(cardinality(path)), relname`)
	return pgx.CollectRows(rows, pgx.RowToStructByNameLax[table])
}

// target is the table and its columns, as COPY takes them.
func (t table) target() string {
	columns := make([]string, len(t.Columns))
	for i, column := range t.Columns {
		columns[i] = pgx.Identifier{column}.Sanitize()
	}
	return t.identifier() + " (" + strings.Join(columns, ", ") + ")"
}

func (t table) identifier() string { return pgx.Identifier{"parley", t.Name}.Sanitize() }

// snapshot runs read on one moment of the database.
func snapshot(ctx context.Context, jobs *pgxpool.Pool, read func(pgx.Tx, header) error) error {
	return pgx.BeginTxFunc(ctx, jobs, pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}, func(tx pgx.Tx) error {
		h := header{Format: format}
		if err := tx.QueryRow(ctx, `SELECT id, now(), (SELECT max(version_id) FROM migrations), ledger_generation FROM installation`).
			Scan(&h.Installation, &h.At, &h.Schema, &h.Generation); err != nil {
			return err
		}
		return read(tx, h)
	})
}

// Write backs a database up to dir, which must be new or empty, while it serves. It then rewrites
// the ledger in ledgerDir, and returns that file's path. If room is not nil, the backup asks it
// before each write, and stops at its error. A backup that fails leaves dir empty, but one that
// returns ErrFilesLost has all that could be had.
func Write(ctx context.Context, store filestore.Store, dir, ledgerDir string, room func() error) (ledgerPath string, err error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	if entries, err := os.ReadDir(dir); err != nil {
		return "", err
	} else if len(entries) > 0 {
		return "", fmt.Errorf("%s is not empty: give each backup a folder of its own", dir)
	}
	var m manifest
	var lost []uuid.UUID
	err = store.Steady(ctx, func() error {
		files, err := m.copyTables(ctx, store.Jobs, dir, room)
		if err == nil {
			lost, err = m.copyFiles(ctx, store, files, dir, room)
		}
		return err
	})
	if err == nil {
		ledgerPath, err = WriteLedger(ctx, store.Jobs, ledgerDir)
	}
	if err == nil {
		err = m.write(dir)
	}
	if err != nil {
		entries, _ := os.ReadDir(dir) // the first error is the one to report
		for _, entry := range entries {
			_ = os.RemoveAll(filepath.Join(dir, entry.Name()))
		}
		return "", err
	} else if lost != nil {
		return ledgerPath, fmt.Errorf("%w: %d in all, such as %s", ErrFilesLost, len(lost), lost[0])
	}
	return ledgerPath, nil
}

// copyTables also lists the stored files that its tables refer to.
func (m *manifest) copyTables(ctx context.Context, jobs *pgxpool.Pool, dir string, room func() error) (files []filestore.File, err error) {
	err = snapshot(ctx, jobs, func(tx pgx.Tx, h header) (err error) {
		m.header = h
		m.Tables, err = listTables(ctx, tx, `relname NOT IN (
			'vaults', 'nodes', 'migrations', 'signature_packs', 'ledger_changes', 'ledger_parts', 'troubles', 'file_chunks')`)
		for i := 0; i < len(m.Tables) && err == nil; i++ {
			err = m.Tables[i].copyOut(ctx, tx, dir, room)
		}
		if err == nil {
			files, err = filestore.Kept(ctx, tx)
		}
		return err
	})
	return files, err
}

func (t *table) copyOut(ctx context.Context, tx pgx.Tx, dir string, room func() error) error {
	hash := sha256.New()
	if err := replaceFile(t.path(dir), func(file io.Writer) error {
		_, err := tx.Conn().PgConn().CopyTo(ctx, io.MultiWriter(&askingWriter{room: room}, file, hash), `COPY `+t.target()+` TO STDOUT (FORMAT binary)`)
		return err
	}); err != nil {
		return fmt.Errorf("backing up %s: %w", t.Name, err)
	}
	info, err := os.Stat(t.path(dir))
	if err == nil {
		t.Bytes, t.SHA256 = info.Size(), hex.EncodeToString(hash.Sum(nil))
	}
	return err
}

// askingWriter asks for room at first, and again after each mebibyte. It keeps nothing.
type askingWriter struct {
	room    func() error
	allowed int
}

func (w *askingWriter) Write(p []byte) (int, error) {
	if w.allowed -= len(p); w.allowed >= 0 || w.room == nil {
		return len(p), nil
	}
	w.allowed = 1 << 20
	return len(p), w.room()
}
