package file

import (
	"context"
	"errors"
	"log/slog"

	"github.com/google/uuid"

	"parley/internal/auth/caller"
	"parley/internal/bucket"
	"parley/internal/db"
	"parley/internal/refusal"
)

var errStoreDown = refusal.New(refusal.Unavailable, "The store that holds files cannot be reached.").
	Then("Try again later. Messages without attachments still work.")

func storeDown(ctx context.Context, cause error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	slog.ErrorContext(ctx, "the S3 store failed; see --files", "error", cause)
	return errStoreDown
}

// putChunk counts a chunk in the database before it goes to a bucket, so no object is ever unknown.
func putChunk(ctx context.Context, me *caller.Caller, id uuid.UUID, number int, sealed []byte) error {
	size := int64(len(sealed)) - packagesIn(int64(len(sealed)), sealedPackageBytes)*packageOverhead
	if me.Bucket() == nil {
		stored, err := me.RoomOnDisk(size)
		if err != nil {
			return err
		}
		defer stored()
		return me.Paced(ctx, len(sealed), func() error { return me.DB.Call(ctx, nil, "add_chunk($1, $2, $3)", id, size, sealed) })
	}
	if err := me.DB.Call(ctx, nil, "add_chunk($1, $2, NULL)", id, size); err != nil {
		return err
	}
	// It runs to its end even if the caller leaves, so that what it wrote can be removed at once.
	ctx = context.WithoutCancel(ctx)
	if err := me.Bucket().Put(ctx, id, number, sealed); err != nil {
		return storeDown(ctx, err)
	}
	return nil
}

type chunkRow struct {
	InBucket bool
	Sealed   []byte
}

// getChunk asks the row policies each time, so a download ends when the right to it does.
func getChunk(ctx context.Context, me *caller.Caller, id uuid.UUID, number, from, length int) ([]byte, error) {
	for range 2 { // the chunk may be moving from the bucket to the database
		var row chunkRow
		err := me.Paced(ctx, length, func() (err error) {
			row, err = db.One[chunkRow](ctx, me.DB, "attachment", `
				SELECT in_bucket, (SELECT substring(sealed FROM $3::integer + 1 FOR $4) FROM file_chunks WHERE file_id = $1 AND number = $2)
				FROM files WHERE id = $1`, id, number, from, length)
			return err
		})
		if err != nil || row.Sealed != nil || !row.InBucket {
			return row.Sealed, err
		}
		if me.Bucket() == nil {
			return nil, storeDown(ctx, errors.New("a file is in an S3 store, and this node has none"))
		}
		sealed, err := me.Bucket().Get(ctx, id, number, from, length)
		if err == nil {
			return sealed, nil
		} else if !errors.Is(err, bucket.ErrMissing) {
			return nil, storeDown(ctx, err)
		}
	}
	return nil, bucket.ErrMissing
}

// chunkWriter cuts a sealed stream into chunks, and stores each while the next one fills.
type chunkWriter struct {
	put            func(number int, sealed []byte) error
	filling, spare []byte
	count          int
	storing        chan error // nil unless a chunk is on its way
	err            error
}

// Write takes one package at a time, as sio gives them.
func (w *chunkWriter) Write(sealed []byte) (int, error) {
	if w.filling = append(w.filling, sealed...); len(w.filling) < SealedChunkBytes {
		return len(sealed), nil
	}
	return len(sealed), w.flush()
}

func (w *chunkWriter) flush() error {
	if err := w.wait(); err != nil || len(w.filling) == 0 {
		return err
	}
	number, chunk, storing := w.count, w.filling, make(chan error, 1)
	go func() { storing <- w.put(number, chunk) }()
	w.count, w.filling, w.spare, w.storing = number+1, w.spare[:0], chunk, storing
	return nil
}

// wait returns once no chunk is on its way, with the error of the one that failed, if any did.
func (w *chunkWriter) wait() error {
	if w.storing != nil {
		w.err, w.storing = <-w.storing, nil
	}
	return w.err
}

// Close stores the last chunk.
func (w *chunkWriter) Close() error {
	if err := w.flush(); err != nil {
		return err
	}
	return w.wait()
}
