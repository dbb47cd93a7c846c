// Package live wakes whoever waits for something to change.
//
// A wake-up carries only the id of a party, an account or a project. The waiter then asks the
// database, as itself, what is new, so waking decides nothing and leaks nothing.
package live

import (
	"slices"
	"sync"
)

// Hub holds this node's waiters, and the wake-ups that other nodes have yet to hear.
type Hub struct {
	mu       sync.Mutex
	watches  map[int64][]*Watch
	unshared map[int64]struct{}
	toShare  chan struct{}

	draining  chan struct{}
	drainOnce sync.Once
}

// NewHub returns a hub that wakes local waiters. Relay connects it to other nodes.
func NewHub() *Hub {
	return &Hub{
		watches:  map[int64][]*Watch{},
		unshared: map[int64]struct{}{},
		toShare:  make(chan struct{}, 1),
		draining: make(chan struct{}),
	}
}

// Watch is one waiter. Start it before reading, so that no change falls between the two.
type Watch struct {
	// C receives once for any number of changes since it was last read.
	C   chan struct{}
	hub *Hub
	ids []int64
}

// Watch starts waiting for changes to any of ids.
func (h *Hub) Watch(ids ...int64) *Watch {
	w := &Watch{C: make(chan struct{}, 1), hub: h}
	w.Follow(ids...)
	return w
}

// Follow replaces the ids that w waits for.
func (w *Watch) Follow(ids ...int64) {
	w.hub.mu.Lock()
	defer w.hub.mu.Unlock()
	watches := w.hub.watches
	for _, id := range w.ids {
		watches[id] = slices.DeleteFunc(watches[id], func(other *Watch) bool { return other == w })
		if len(watches[id]) == 0 {
			delete(watches, id)
		}
	}
	w.ids = ids
	for _, id := range ids {
		watches[id] = append(watches[id], w)
	}
}

// Close stops waiting.
func (w *Watch) Close() { w.Follow() }

// Watching counts the waiters for id on this node.
func (h *Hub) Watching(id int64) int {
	h.mu.Lock()
	defer h.mu.Unlock()
	return len(h.watches[id])
}

// Publish wakes the waiters for ids: here at once, and on other nodes shortly after.
func (h *Hub) Publish(ids []int64) {
	h.wake(ids)
	h.queueForOthers(ids)
}

func (h *Hub) wake(ids []int64) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, id := range ids {
		for _, w := range h.watches[id] {
			signal(w.C)
		}
	}
}

func (h *Hub) wakeAll() {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, watches := range h.watches {
		for _, w := range watches {
			signal(w.C)
		}
	}
}

// Drain tells every waiter, now and later, to finish because the node is stopping.
func (h *Hub) Drain() { h.drainOnce.Do(func() { close(h.draining) }) }

// Draining is closed by Drain.
func (h *Hub) Draining() <-chan struct{} { return h.draining }

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
