package filestore

import (
	"context"
	"errors"
	"fmt"

	"parley/internal/bucket"
)

// isWhole is the condition for a file that is finished, and that something holds.
const isWhole = `remove_at IS NULL AND (sealed_details IS NOT NULL OR sealed_for IS NOT NULL)`

var errNoDestination = errors.New("moving files needs the S3 store: name it with --files")

// A reader takes a chunk from the database if it is there, and else from the bucket. So a move can
// run beside servers, stop at any point, and be run again.

// MoveToBucket moves every file out of the database, and tells moved of each one's bytes.
func (s Store) MoveToBucket(ctx context.Context, moved func(bytes int64)) error {
	return s.move(ctx, `EXISTS (SELECT FROM file_chunks WHERE file_id = f.id)`, moved, func(f File) (bytes int64, err error) {
		// First, so that the sweep knows of every object.
		if _, err := s.Jobs.Exec(ctx, `UPDATE files SET in_bucket = true WHERE id = $1`, f.ID); err != nil {
			return 0, err
		}
		var numbers []int
		if err := s.Jobs.QueryRow(ctx, `SELECT ARRAY(SELECT number FROM file_chunks WHERE file_id = $1 ORDER BY number)`, f.ID).Scan(&numbers); err != nil {
			return 0, err
		}
		for _, number := range numbers {
			sealed, _, err := s.chunk(ctx, f, number)
			if err != nil {
				return 0, err
			}
			if err := s.Bucket.Put(ctx, f.ID, number, sealed); err != nil {
				return 0, err
			}
			if _, err := s.Jobs.Exec(ctx, `DELETE FROM file_chunks WHERE file_id = $1 AND number = $2`, f.ID, number); err != nil {
				return 0, err
			}
			bytes += int64(len(sealed))
		}
		return bytes, nil
	})
}

// RequireBucketOnNodes fails if a running server could not read the files once they were in the bucket.
func (s Store) RequireBucketOnNodes(ctx context.Context) error {
	if s.Bucket == nil {
		return errNoDestination
	}
	var name *string
	err := s.Jobs.QueryRow(ctx, `SELECT min(name) FROM nodes WHERE expires_at > now() AND NOT has_bucket`).Scan(&name)
	if name != nil {
		return fmt.Errorf("the server %s runs without --files, and could not read what is moved: restart it with that setting first", *name)
	}
	return err
}

// MoveToDatabase moves every file out of the bucket, and tells moved of each one's bytes.
func (s Store) MoveToDatabase(ctx context.Context, moved func(bytes int64)) error {
	return s.move(ctx, `in_bucket`, moved, func(f File) (bytes int64, err error) {
		for number := range f.Chunks {
			sealed, inDatabase, err := s.chunk(ctx, f, number)
			if err == nil && !inDatabase {
				bytes += int64(len(sealed))
				_, err = s.Jobs.Exec(ctx, insertChunk, f.ID, number, sealed)
			}
			if err != nil {
				return 0, err
			}
		}
		if err := s.Bucket.Remove(ctx, f.ID, f.Chunks); err != nil {
			return 0, err
		}
		_, err = s.Jobs.Exec(ctx, `UPDATE files SET in_bucket = false WHERE id = $1`, f.ID)
		return bytes, err
	})
}

const insertChunk = `INSERT INTO file_chunks (file_id, number, sealed) VALUES ($1, $2, $3)`

func (s Store) move(ctx context.Context, condition string, moved func(int64), one func(File) (int64, error)) error {
	if s.Bucket == nil {
		return errNoDestination
	}
	if err := s.Bucket.Check(ctx); err != nil {
		return err
	}
	var damaged []error
	err := s.Steady(ctx, func() error {
		return s.each(ctx, isWhole+` AND `+condition, func(f File) error {
			bytes, err := one(f)
			switch {
			case err == nil:
				moved(bytes)
			case errors.Is(err, bucket.ErrMissing): // which must not keep the others from moving
				damaged, err = append(damaged, fmt.Errorf("file %s was not moved: %w", f.ID, err)), nil
			}
			return err
		})
	})
	return errors.Join(append(damaged, err)...)
}
