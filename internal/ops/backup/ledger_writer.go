package backup

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"parley/internal/db"
	"parley/internal/jsonio"
)

const (
	tablesOpening = `,"tables":{` + "\n"
	// unsettled is the version of a part that has changed since the ledger was begun. It is read again next time.
	unsettled = -1
)

// LedgerWriter rewrites the ledger. It keeps each part of each table compressed, and reads again only
// those that have changed. Pieces of gzip laid end to end are one gzip file, so the rest is a copy.
type LedgerWriter struct {
	jobs *pgxpool.Pool
	dir  string

	schema int64
	tables map[string]*heldTable
	zipper *gzip.Writer
}

// heldTable is a table as the last ledger had it, by part. A part that has never changed has no version.
type heldTable struct {
	versions map[int64]int64
	zipped   map[int64][]byte // its rows, with commas between
}

// splitTable is a table and how it is split: see ledger_split.
type splitTable struct {
	Name  string
	Key   *string
	Shift *int
}

// NewLedgerWriter returns one that writes in dir. It is not safe for concurrent use.
func NewLedgerWriter(jobs *pgxpool.Pool, dir string) *LedgerWriter {
	zipper, _ := gzip.NewWriterLevel(nil, gzip.BestSpeed) // fails only for a bad level
	return &LedgerWriter{jobs: jobs, dir: dir, zipper: zipper}
}

// WriteLedger rewrites the ledger in dir once, and returns its path.
func WriteLedger(ctx context.Context, jobs *pgxpool.Pool, dir string) (path string, err error) {
	release, err := ClaimLedger(ctx, jobs, dir)
	if err != nil {
		return "", err
	}
	defer release()
	return NewLedgerWriter(jobs, dir).Write(ctx)
}

// Write returns the ledger's path. Writers take turns, so an older state never replaces a newer.
func (w *LedgerWriter) Write(ctx context.Context) (path string, err error) {
	if err := os.MkdirAll(w.dir, 0o700); err != nil {
		return "", err
	}
	err = db.Alone(ctx, w.jobs, "ledger", func() error {
		var h header
		if err := w.jobs.QueryRow(ctx, `SELECT id FROM installation`).Scan(&h.Installation); err != nil {
			return err
		}
		path = filepath.Join(w.dir, h.ledgerName())
		if _, err := w.jobs.Exec(ctx, `SELECT begin_ledger($1)`, generationOf(path)); err != nil {
			return err
		}
		if err := snapshot(ctx, w.jobs, func(tx pgx.Tx, read header) error {
			h = read
			return w.refresh(ctx, tx, h.Schema)
		}); err != nil {
			w.tables = nil // some may be half read
			return err
		}
		return replaceFile(path, func(file io.Writer) error { return w.assemble(file, h) })
	})
	return path, err
}

func (w *LedgerWriter) refresh(ctx context.Context, tx pgx.Tx, schema int64) error {
	versions, err := partVersions(ctx, tx)
	if err != nil {
		return err
	}
	rows, _ := tx.Query(ctx, `SELECT name, key, shift FROM ledger_tables(), ledger_split(name::regclass)`)
	tables, err := pgx.CollectRows(rows, pgx.RowToStructByPos[splitTable])
	if err != nil {
		return err
	}
	before := w.tables
	if schema != w.schema {
		before = nil
	}
	w.schema, w.tables = schema, map[string]*heldTable{}
	for _, t := range tables {
		held := before[t.Name]
		if held == nil {
			held = &heldTable{zipped: map[int64][]byte{}}
			err = w.read(ctx, tx, t, held, nil)
		} else {
			for _, part := range changedParts(held.versions, versions[t.Name]) {
				delete(held.zipped, part)
				if err = w.read(ctx, tx, t, held, &part); err != nil {
					break
				}
			}
		}
		if err != nil {
			return fmt.Errorf("reading %s: %w", t.Name, err)
		}
		held.versions, w.tables[t.Name] = versions[t.Name], held
	}
	return nil
}

func partVersions(ctx context.Context, tx pgx.Tx) (map[string]map[int64]int64, error) {
	versions := map[string]map[int64]int64{}
	var name string
	var part, version int64
	rows, _ := tx.Query(ctx, `
		SELECT table_name, part, min(version) FROM (
			SELECT table_name, part, version FROM ledger_parts UNION ALL SELECT table_name, part, $1::bigint FROM ledger_changes) parts
		GROUP BY table_name, part`, unsettled)
	_, err := pgx.ForEachRow(rows, []any{&name, &part, &version}, func() error {
		if versions[name] == nil {
			versions[name] = map[int64]int64{}
		}
		versions[name][part] = version
		return nil
	})
	return versions, err
}

func changedParts(before, now map[int64]int64) (parts []int64) {
	for part, version := range now {
		if version == unsettled || version != before[part] {
			parts = append(parts, part)
		}
	}
	for part := range before {
		if _, ok := now[part]; !ok { // a failover lost the change
			parts = append(parts, part)
		}
	}
	return parts
}

// read compresses one part of a table into held, or with nil all of them.
func (w *LedgerWriter) read(ctx context.Context, tx pgx.Tx, t splitTable, held *heldTable, only *int64) error {
	partOf, scope := "0::bigint", ""
	if t.Key != nil {
		key := pgx.Identifier{*t.Key}.Sanitize()
		partOf, scope = fmt.Sprintf("%s >> %d", key, *t.Shift), " ORDER BY "+key
		if only != nil {
			first := *only << *t.Shift
			scope = fmt.Sprintf(" WHERE %s BETWEEN %d AND %d", key, first, first|(1<<*t.Shift-1))
		}
	}
	var part, open int64
	var row []byte
	var text bytes.Buffer
	closePart := func() {
		if text.Len() > 0 {
			held.zipped[open] = w.zip(text.Bytes())
			text.Reset()
		}
	}
	rows, _ := tx.Query(ctx, `SELECT `+partOf+`, to_json(r)::text FROM `+table{Name: t.Name}.identifier()+` r`+scope, pgx.QueryExecModeExec)
	_, err := pgx.ForEachRow(rows, []any{&part, &row}, func() error {
		if part != open {
			closePart()
		} else if text.Len() > 0 {
			text.WriteString(",\n")
		}
		open = part
		text.Write(row)
		return nil
	})
	closePart()
	return err
}

func (w *LedgerWriter) zip(text []byte) []byte {
	var zipped bytes.Buffer
	w.zipper.Reset(&zipped)
	_, _ = w.zipper.Write(text) // a buffer takes anything
	_ = w.zipper.Close()
	return bytes.Clone(zipped.Bytes()) // without its spare room
}

func (w *LedgerWriter) assemble(file io.Writer, h header) error {
	opening, err := json.Marshal(h, jsonio.Stable)
	if err != nil {
		return err
	}
	var pieces [][]byte
	comma, before := w.zip([]byte(",\n")), strings.TrimSuffix(string(opening), "}")+tablesOpening
	for _, name := range slices.Sorted(maps.Keys(w.tables)) {
		pieces, before = append(pieces, w.zip(fmt.Appendf(nil, "%s%q:[\n", before, name))), "],\n"
		zipped := w.tables[name].zipped
		for i, part := range slices.Sorted(maps.Keys(zipped)) {
			if i > 0 {
				pieces = append(pieces, comma)
			}
			pieces = append(pieces, zipped[part])
		}
	}
	for _, piece := range append(pieces, w.zip([]byte("]}}\n"))) {
		if _, err := file.Write(piece); err != nil {
			return err
		}
	}
	return nil
}
