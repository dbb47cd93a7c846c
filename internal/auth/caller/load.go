package caller

import (
	"context"

	"parley/internal/bucket"
	"parley/internal/overload"
)

// Waiting counts a long poll or a stream against the account's share of this node, until done is called.
func (c *Caller) Waiting() (done func(), err error) {
	waiters := c.gate.Limits.Waiters
	if err := waiters.Take(c.Account, 1); err != nil {
		return nil, err
	}
	return func() { waiters.Give(c.Account, 1) }, nil
}

// Uploading returns a hold on the account's share of this node's memory for uploads.
func (c *Caller) Uploading() overload.Hold { return c.gate.Limits.Uploads.Hold(c.Account) }

// Downloading returns a hold on the account's share of this node's memory for reading files.
func (c *Caller) Downloading() overload.Hold { return c.gate.Limits.Downloads.Hold(c.Account) }

// Paced runs a query that moves size bytes of a file. A large one waits its turn.
func (c *Caller) Paced(ctx context.Context, size int, query func() error) error {
	if size <= overload.LargeBytes {
		return query()
	}
	return c.gate.Limits.Chunks.Take(ctx, query)
}

// Bucket is where new files go, or nil if they go in the database.
func (c *Caller) Bucket() *bucket.Bucket { return c.gate.Bucket }

// RoomOnDisk sets room aside on the database's disk until done is called, or refuses.
func (c *Caller) RoomOnDisk(size int64) (done func(), err error) {
	if c.gate.Disk == nil {
		return func() {}, nil
	}
	return c.gate.Disk(size)
}
