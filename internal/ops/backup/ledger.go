package backup

import (
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"parley/internal/db"
)

// ledger is the rows of the tables that ledger_tables() names, as JSON. Gzip supplies its checksum.
type ledger struct {
	header
	Tables map[string]json.RawMessage `json:"tables"`
}

// ledgerName holds the installation's id, so that a server started on a fresh database cannot
// overwrite the only keys to the old one's backups.
func (h header) ledgerName() string { return "ledger-" + h.Installation.String()[:8] + ".json.gz" }

// WriteLedger rewrites the ledger in dir, and returns its path. Writers take turns, so an older
// state never replaces a newer.
func WriteLedger(ctx context.Context, jobs *pgxpool.Pool, dir string) (path string, err error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	err = db.Alone(ctx, jobs, "ledger", func() error {
		return snapshot(ctx, jobs, func(tx pgx.Tx, h header) error {
			path = filepath.Join(dir, h.ledgerName())
			return replaceFile(path, func(file io.Writer) error {
				zipped, _ := gzip.NewWriterLevel(file, gzip.BestSpeed) // fails only for a bad level
				return errors.Join(streamLedger(ctx, tx, h, zipped), zipped.Close())
			})
		})
	})
	return path, err
}

// streamLedger holds one row at a time. A failed write is reported when out is closed.
func streamLedger(ctx context.Context, tx pgx.Tx, h header, out *gzip.Writer) error {
	tables, err := listTables(ctx, tx, `id IN (SELECT ledger_tables())`)
	if err != nil {
		return err
	}
	opening, err := json.Marshal(h)
	if err != nil {
		return err
	}
	fmt.Fprintf(out, `%s,"tables":{`, strings.TrimSuffix(string(opening), "}"))
	for i, t := range tables {
		if i > 0 {
			fmt.Fprint(out, ",")
		}
		fmt.Fprintf(out, "\n%q:[", t.Name)
		var row, separator string
		rows, _ := tx.Query(ctx, `SELECT to_json(r)::text FROM `+t.identifier()+` r`)
		if _, err := pgx.ForEachRow(rows, []any{&row}, func() (err error) {
			_, err = fmt.Fprint(out, separator, "\n", row)
			separator = ","
			return err
		}); err != nil {
			return err
		}
		fmt.Fprint(out, "]")
	}
	_, err = fmt.Fprintln(out, "}}")
	return err
}

// findLedger reads the newest ledger for this backup in any of dirs.
func findLedger(backup header, dirs []string) (newest ledger, err error) {
	for _, dir := range dirs {
		path := filepath.Join(dir, backup.ledgerName())
		found, err := readLedger(path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return newest, fmt.Errorf("the ledger %s is damaged or cannot be read: %w", path, err)
		}
		if found.Installation == backup.Installation && found.At.After(newest.At) {
			newest = found
		}
	}
	if newest.Tables == nil {
		return newest, fmt.Errorf("a backup holds no keys, so it needs the ledger %s, which is not in %s: name its folder with --ledger",
			backup.ledgerName(), strings.Join(dirs, " or "))
	} else if newest.At.Before(backup.At) {
		return newest, errors.New("the ledger is older than the backup, so it may lack keys and revocations: use the latest one")
	}
	return newest, newest.requireKnown("ledger")
}

func readLedger(path string) (l ledger, err error) {
	file, err := os.Open(path)
	if err != nil {
		return l, err
	}
	defer file.Close()
	zipped, err := gzip.NewReader(file)
	if err != nil {
		return l, err
	}
	text, err := io.ReadAll(zipped)
	if err != nil {
		return l, err
	}
	return l, json.Unmarshal(text, &l)
}
