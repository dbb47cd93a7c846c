package filestore

import (
	"context"
	"fmt"
)

const chunksPerBatch = 16 // in one transaction

// Sweep removes the files that nothing holds, and counts them. A file's row goes last, so a sweep
// that is cut short leaves the next one its work.
func (s Store) Sweep(ctx context.Context) (count int64, err error) {
	var isDue bool
	if err := s.Jobs.QueryRow(ctx, `SELECT EXISTS (SELECT FROM files WHERE remove_at <= now())`).Scan(&isDue); err != nil || !isDue {
		return 0, err
	}
	remove := func(f File) error {
		err := s.remove(ctx, f)
		if err == nil {
			count++
		}
		return err
	}
	// The database's come first, since a bucket that is down ends the sweep.
	err = s.Steady(ctx, func() error {
		if err := s.each(ctx, `remove_at <= now() AND NOT in_bucket`, remove); err != nil {
			return err
		}
		return s.each(ctx, `remove_at <= now()`, remove)
	})
	if err != nil {
		err = fmt.Errorf("removing files: %w", err)
	}
	return count, err
}

func (s Store) remove(ctx context.Context, f File) error {
	if f.InBucket {
		if s.Bucket == nil {
			return ErrNoBucket
		}
		if err := s.Bucket.Remove(ctx, f.ID, f.Chunks); err != nil {
			return err
		}
	}
	for below := chunksPerBatch; below < f.Chunks; below += chunksPerBatch {
		if _, err := s.Jobs.Exec(ctx, `DELETE FROM file_chunks WHERE file_id = $1 AND number < $2`, f.ID, below); err != nil {
			return err
		}
	}
	_, err := s.Jobs.Exec(ctx, `WITH rest AS (DELETE FROM file_chunks WHERE file_id = $1) DELETE FROM files WHERE id = $1`, f.ID)
	return err
}
