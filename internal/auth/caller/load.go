package caller

import (
	"context"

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

// Downloading counts a large file against the account's share of this node, until ctx ends.
func (c *Caller) Downloading(ctx context.Context, size int) error {
	if size <= overload.LargeBytes {
		return nil
	}
	downloads := c.gate.Limits.Downloads
	err := downloads.Take(c.Account, int64(size))
	if err == nil {
		context.AfterFunc(ctx, func() { downloads.Give(c.Account, int64(size)) })
	}
	return err
}
