package db

import "time"

const FullBatch = 8

// BlockSlot makes sends queue as they do on a busy node.
func (d *DB) BlockSlot(patience time.Duration) (release func()) {
	d.slots = d.slots[:1]
	d.slots[0].patience, d.slots[0].fullSize = patience, FullBatch
	d.slots[0].turn <- struct{}{}
	return func() { <-d.slots[0].turn }
}

func (d *DB) Queued() int { return len(d.slots[0].queue) }
