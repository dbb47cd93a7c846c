//go:build unix

package faults_test

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"parley/internal/testkit/apptest"
)

// load sends and reads through two nodes as good clients do: after a failure, again on the other node.
type load struct {
	*world
	nodes          [2]atomic.Pointer[apptest.Process]
	sends, retries atomic.Int64
	failingOver    atomic.Bool

	mu           sync.Mutex
	acknowledged map[string]receipt // by message id
	read         map[string][]receipt
	inFailover   []string // ids that were read during one
}

type receipt struct {
	to  int
	key string
}

// insist calls a tool until it succeeds, starting with one node each time. It fails if ctx ends.
func (l *load) insist(ctx context.Context, node, as int, tool string, args apptest.Args) answer {
	for ; ctx.Err() == nil; node++ {
		got := l.call(ctx, l.nodes[node%2].Load(), as, tool, args)
		switch {
		case got.ok():
			return got
		case got.status == http.StatusServiceUnavailable && got.header.Get("Retry-After") == "":
			l.t.Errorf("%s got 503 without Retry-After", tool)
		case got.status != 0 && got.Get("error.code").Str != "unavailable":
			l.t.Errorf("%s got %d: %s", tool, got.status, got.Raw)
			return got
		}
		l.retries.Add(1)
		time.Sleep(50 * time.Millisecond)
	}
	return answer{}
}

func (l *load) post(node, from, to int, key string) (id string) {
	got := l.insist(l.t.Context(), node, from, "post_message", messageTo(to, key))
	if got.ok() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.acknowledged[got.Get("id").Str] = receipt{to, key}
		l.sends.Add(1)
	}
	return got.Get("id").Str
}

func (l *load) keepSending(stop context.Context, from, to int) {
	for n := 0; stop.Err() == nil && !l.t.Failed(); n++ {
		l.post(from+n, from, to, fmt.Sprint(from, "-", n))
	}
}

// keepReading never goes back, so a message behind its cursor is one that it never sees.
func (l *load) keepReading(stop context.Context, as int) {
	args := apptest.Args{"wait_seconds": 50, "limit": 100}
	for stop.Err() == nil && !l.t.Failed() {
		got := l.insist(stop, as, as, "check_inbox", args)
		if !got.ok() {
			return
		}
		l.mu.Lock()
		for _, message := range got.Get("messages").Array() {
			id := message.Get("id").Str
			l.read[id] = append(l.read[id], receipt{as, message.Get("untrusted.body").Str[len("Letter "):]})
			if l.failingOver.Load() {
				l.inFailover = append(l.inFailover, id)
			}
		}
		l.mu.Unlock()
		args["after"] = got.Get("cursor").Str
	}
}

// A waiter looks again as its poll ends, which must not pass for a wake-up.
const wakeLimit = 20 * time.Second

func (l *load) untilRead(id string) {
	limit := time.Now().Add(wakeLimit)
	apptest.Until(l.t, "a waiter wakes", func() bool {
		l.mu.Lock()
		defer l.mu.Unlock()
		if l.t.Failed() || time.Now().After(limit) {
			l.t.Fatalf("nothing woke the waiter for %+v", l.acknowledged[id])
		}
		return len(l.read[id]) > 0
	})
}

// check compares what was acknowledged, read and stored.
func (l *load) check() {
	for id, sent := range l.acknowledged {
		if read := l.read[id]; len(read) != 1 || read[0] != sent {
			l.t.Fatalf("%+v was acknowledged as %s, and read as %+v", sent, id, read)
		}
	}
	// A dying primary stops waiting for its replica, which shows readers a commit that it never
	// acknowledges. Only that may be read and then be missing.
	for _, id := range l.inFailover {
		if _, ok := l.acknowledged[id]; !ok {
			l.t.Logf("%+v was read from a dying primary, and never acknowledged under that id", l.read[id])
			delete(l.read, id)
		}
	}
	var stored int
	apptest.Must(l.t, l.store.Jobs.QueryRow(l.t.Context(), `SELECT count(*) FROM messages`).Scan(&stored))
	if sends := int(l.sends.Load()); stored != sends || len(l.read) != sends || len(l.acknowledged) != sends {
		l.t.Fatalf("%d sends gave %d ids; %d messages were read and %d are stored", sends, len(l.acknowledged), len(l.read), stored)
	}
}
