package filestore

import (
	"context"
	"io"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"parley/internal/bucket"
	"parley/internal/core/file"
)

// Kept lists the files that a backup must hold.
func Kept(ctx context.Context, snapshot pgx.Tx) ([]File, error) {
	rows, _ := snapshot.Query(ctx, `SELECT id, chunks, in_bucket FROM files WHERE `+isWhole+` ORDER BY id`)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[File])
}

// CopyOut writes a file's chunks one after another. Call it within Steady.
func (s Store) CopyOut(ctx context.Context, f File, to io.Writer) error {
	for number := range f.Chunks {
		sealed, _, err := s.chunk(ctx, f, number)
		if err != nil {
			return err
		}
		if _, err := to.Write(sealed); err != nil {
			return err
		}
	}
	return nil
}

// CopyIn reverses CopyOut for a file that has a row and no chunks. They go in the bucket, or with nil in the database.
func CopyIn(ctx context.Context, tx pgx.Tx, into *bucket.Bucket, id uuid.UUID, from io.Reader) error {
	var chunks int
	if err := tx.QueryRow(ctx, `UPDATE files SET in_bucket = $2 WHERE id = $1 RETURNING chunks`, id, into != nil).Scan(&chunks); err != nil {
		return err
	}
	for number := range chunks {
		most := int64(file.SealedChunkBytes)
		if chunks == 1 {
			most = file.MaxSealedWholeBytes
		}
		sealed, err := io.ReadAll(io.LimitReader(from, most))
		switch {
		case err == nil && into != nil:
			err = into.Put(ctx, id, number, sealed)
		case err == nil:
			_, err = tx.Exec(ctx, insertChunk, id, number, sealed)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
