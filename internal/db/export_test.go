package db

import "time"

// BlockSlot makes sends queue as they do on a busy node, behind a batch that holds accounts.
func (d *DB) BlockSlot(patience time.Duration, spareSlots int, accounts ...int64) (release func()) {
	d.batcher.mu.Lock()
	defer d.batcher.mu.Unlock()
	d.batcher.slots, d.batcher.spareSlots, d.batcher.fullSize, d.batcher.patience = 1, spareSlots, 8, patience
	d.batcher.running++
	blocker := []*Send{{Accounts: accounts}}
	for _, id := range accounts {
		d.batcher.inUse[id] = true
	}
	return func() { d.runBatches(d.batcher.finish(blocker)) }
}

func (d *DB) Queued() int {
	d.batcher.mu.Lock()
	defer d.batcher.mu.Unlock()
	return len(d.batcher.waiting)
}

func (d *DB) Running() int {
	d.batcher.mu.Lock()
	defer d.batcher.mu.Unlock()
	return d.batcher.running
}
