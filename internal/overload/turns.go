package overload

import (
	"context"
	"sync/atomic"
	"time"
)

const longestRest = 50 * time.Millisecond

// Turns lets bulk work have only part of a node and its database, so that mail does not queue behind it.
type Turns struct {
	running chan struct{}
	waiting atomic.Int64
}

// NewTurns lets count pieces of work run at once.
func NewTurns(count int) *Turns { return &Turns{running: make(chan struct{}, count)} }

// Take runs work in its turn. While others wait, the turn then stays unused for as long again.
func (t *Turns) Take(ctx context.Context, work func() error) error {
	t.waiting.Add(1)
	select {
	case t.running <- struct{}{}:
		t.waiting.Add(-1)
	case <-ctx.Done():
		t.waiting.Add(-1)
		return ctx.Err()
	}
	start := time.Now()
	// Work that is stuck, as behind a lock, must not stop everyone else's.
	var isOver atomic.Bool
	end := func() {
		if !isOver.Swap(true) {
			<-t.running
		}
	}
	stuck := time.AfterFunc(time.Second, end)
	err := work()
	if stuck.Stop(); t.waiting.Load() == 0 {
		end()
	} else {
		time.AfterFunc(min(time.Since(start), longestRest), end)
	}
	return err
}
