// Package bucket keeps the sealed chunks of files in an S3-compatible store, one object for each.
package bucket

import (
	"bytes"
	"context"
	"crypto/md5" //nolint:gosec // S3's check against damage on the way
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"path"
	"strconv"
	"time"

	"github.com/google/uuid"
	"github.com/minio/minio-go/v7"
	"golang.org/x/sync/errgroup"
)

const removalsAtOnce = 8

// ErrMissing means that a store answered, and has no such chunk.
var ErrMissing = errors.New("a chunk is missing")

// Bucket is one database's folder in a bucket.
type Bucket struct {
	// Patience is how long one chunk may take, retries included.
	Patience time.Duration

	client       *minio.Core
	name, prefix string
}

// In returns the bucket with its chunks in a folder under its prefix.
func (b *Bucket) In(folder uuid.UUID) *Bucket {
	inner := *b
	inner.prefix = path.Join(b.prefix, folder.String())
	return &inner
}

// String names the folder, and holds no credential.
func (b *Bucket) String() string { return "s3://" + path.Join(b.name, b.prefix) }

func (b *Bucket) object(file uuid.UUID, number int) string {
	return path.Join(b.prefix, file.String()+"."+strconv.Itoa(number))
}

// Put stores a chunk.
func (b *Bucket) Put(ctx context.Context, file uuid.UUID, number int, sealed []byte) error {
	ctx, cancel := context.WithTimeout(ctx, b.Patience)
	defer cancel()
	sum := md5.Sum(sealed) //nolint:gosec // as above
	_, err := b.client.PutObject(ctx, b.name, b.object(file, number), bytes.NewReader(sealed), int64(len(sealed)),
		base64.StdEncoding.EncodeToString(sum[:]), "", minio.PutObjectOptions{DisableContentSha256: true})
	return b.describe("writing to", err)
}

// Get returns up to length bytes of a chunk, starting at from.
func (b *Bucket) Get(ctx context.Context, file uuid.UUID, number, from, length int) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, b.Patience)
	defer cancel()
	var options minio.GetObjectOptions
	if err := options.SetRange(int64(from), int64(from+length-1)); err != nil {
		return nil, err
	}
	body, info, _, err := b.client.GetObject(ctx, b.name, b.object(file, number), options)
	if code := minio.ToErrorResponse(err).Code; code == minio.NoSuchKey || code == minio.InvalidRange {
		err = ErrMissing
	}
	if err != nil {
		return nil, b.describe("reading from", err)
	}
	defer body.Close()
	if info.Size >= 0 {
		length = min(length, int(info.Size))
	}
	sealed := make([]byte, length)
	_, err = io.ReadFull(body, sealed)
	return sealed, b.describe("reading from", err)
}

// Remove deletes a file's chunks, whether or not they all exist.
func (b *Bucket) Remove(ctx context.Context, file uuid.UUID, chunks int) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(removalsAtOnce)
	for number := range chunks {
		group.Go(func() error {
			ctx, cancel := context.WithTimeout(ctx, b.Patience)
			defer cancel()
			return b.client.RemoveObject(ctx, b.name, b.object(file, number), minio.RemoveObjectOptions{})
		})
	}
	return b.describe("removing from", group.Wait())
}

// Check writes, reads and removes a chunk of no file.
func (b *Bucket) Check(ctx context.Context) error {
	if err := b.Put(ctx, uuid.Nil, 0, []byte{0}); err != nil {
		return err
	}
	_, err := b.Get(ctx, uuid.Nil, 0, 0, 1)
	return errors.Join(err, b.Remove(ctx, uuid.Nil, 1))
}

func (b *Bucket) describe(doing string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s %s: %w", doing, b, err)
}
