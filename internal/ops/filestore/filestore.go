// Package filestore does the operator's work on sealed chunks, which needs no key: removing them,
// moving them between the database and a bucket, and copying them for a backup.
package filestore

import (
	"context"
	"errors"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"parley/internal/bucket"
	"parley/internal/core/file"
	"parley/internal/db"
)

// ErrNoBucket means that some files are in an S3 store which has not been named.
var ErrNoBucket = errors.New("some files are in an S3 store: name it with --files")

// Store is the two places where chunks can be.
type Store struct {
	Jobs *pgxpool.Pool
	// Bucket is nil without --files.
	Bucket *bucket.Bucket
}

// Open finds the database's own folder in a bucket, which may be nil.
func Open(ctx context.Context, jobs *pgxpool.Pool, root *bucket.Bucket) (Store, error) {
	if root == nil {
		return Store{Jobs: jobs}, nil
	}
	var folder uuid.UUID
	err := jobs.QueryRow(ctx, `SELECT bucket_folder FROM installation`).Scan(&folder)
	return Store{Jobs: jobs, Bucket: root.In(folder)}, err
}

// RequireBucket fails if files need a bucket and the store has none.
func (s Store) RequireBucket(ctx context.Context) error {
	if s.Bucket != nil {
		return nil
	}
	var needed bool
	err := s.Jobs.QueryRow(ctx, `SELECT EXISTS (SELECT FROM files WHERE in_bucket AND remove_at IS NULL)`).Scan(&needed)
	if needed {
		return ErrNoBucket
	}
	return err
}

// Steady runs work while no chunk is removed or moved, on any node. Uploads and downloads go on.
func (s Store) Steady(ctx context.Context, work func() error) error {
	return db.Alone(ctx, s.Jobs, "files", work)
}

// File is a row of the table of files.
type File struct {
	ID       uuid.UUID
	Chunks   int
	InBucket bool
}

const filesPerBatch = 500

// each calls do for the files that meet a condition, in the order of their ids.
func (s Store) each(ctx context.Context, condition string, do func(File) error) error {
	for after := uuid.Nil; ; {
		rows, _ := s.Jobs.Query(ctx, `SELECT id, chunks, in_bucket FROM files f WHERE id > $1 AND `+condition+` ORDER BY id LIMIT $2`, after, filesPerBatch)
		files, err := pgx.CollectRows(rows, pgx.RowToStructByPos[File])
		if err != nil || len(files) == 0 {
			return err
		}
		for _, f := range files {
			if err := do(f); err != nil {
				return err
			}
			after = f.ID
		}
	}
}

// chunk reads one, from wherever it is.
func (s Store) chunk(ctx context.Context, f File, number int) (sealed []byte, inDatabase bool, err error) {
	err = s.Jobs.QueryRow(ctx, `SELECT sealed FROM file_chunks WHERE file_id = $1 AND number = $2`, f.ID, number).Scan(&sealed)
	switch {
	case !errors.Is(err, pgx.ErrNoRows):
		return sealed, true, err
	case !f.InBucket:
		return nil, false, bucket.ErrMissing
	case s.Bucket == nil:
		return nil, false, ErrNoBucket
	}
	sealed, err = s.Bucket.Get(ctx, f.ID, number, 0, file.MaxSealedWholeBytes)
	return sealed, false, err
}
