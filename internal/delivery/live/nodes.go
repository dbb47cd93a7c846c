package live

import (
	"context"
	"crypto/rand"
	"log/slog"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"parley/internal/db"
)

const (
	// Wake-ups for other nodes go in batches after the commit, because NOTIFY inside each send
	// would make all commits take turns.
	batchInterval = 50 * time.Millisecond
	idsPerNotify  = 350 // PostgreSQL allows 8,000 bytes
	retryInterval = 250 * time.Millisecond
)

// Relay exchanges wake-ups with the other nodes on the database until ctx ends.
func (h *Hub) Relay(ctx context.Context, database *db.DB) {
	node := rand.Text()
	var tasks sync.WaitGroup
	tasks.Go(func() { h.listen(ctx, database, node) })
	h.share(ctx, database, node)
	tasks.Wait()
}

func (h *Hub) listen(ctx context.Context, database *db.DB, node string) {
	for {
		connected := false
		// Anything may have been missed while the connection was down.
		err := database.Listen(ctx, func() { connected = true; h.wakeAll() }, func(payload string) {
			if from, ids, _ := strings.Cut(payload, " "); from != node {
				h.wake(db.ParseIDs(ids))
			}
		})
		if connected && ctx.Err() == nil {
			slog.WarnContext(ctx, "lost the connection for wake-ups; reconnecting", "error", err)
		}
		if !pause(ctx, retryInterval) {
			return
		}
	}
}

func (h *Hub) share(ctx context.Context, database *db.DB, node string) {
	for running := true; running; {
		select {
		case <-h.toShare:
		case <-ctx.Done():
			running = false // one last batch, for the requests that just finished
		}
		for ids := range slices.Chunk(h.takeUnshared(), idsPerNotify) {
			payload := []byte(node)
			for _, id := range ids {
				payload = strconv.AppendInt(append(payload, ' '), id, 10)
			}
			attempt, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
			if database.Notify(attempt, string(payload)) != nil {
				h.queueForOthers(ids)
			}
			cancel()
		}
		pause(ctx, batchInterval)
	}
}

func (h *Hub) queueForOthers(ids []int64) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, id := range ids {
		h.unshared[id] = struct{}{}
	}
	signal(h.toShare)
}

func (h *Hub) takeUnshared() []int64 {
	h.mu.Lock()
	defer h.mu.Unlock()
	ids := slices.Collect(maps.Keys(h.unshared))
	clear(h.unshared)
	return ids
}

// pause waits for d, and reports whether ctx is still live.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
