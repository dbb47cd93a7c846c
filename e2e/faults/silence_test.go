//go:build unix

package faults_test

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"parley/internal/delivery/outbox"
	"parley/internal/testkit/apptest"
	"parley/internal/testkit/pgtest"
)

// cable joins a node to a database, and can drop bytes without closing anything, as a network can.
type cable struct {
	dir       string
	era       atomic.Int64 // connections from an earlier one are dead
	unplugged atomic.Bool  // new connections are dead too
}

func newCable(t *testing.T, to *member) *cable {
	const socket = ".s.PGSQL.5432"
	c := &cable{dir: pgtest.Dir(t)}
	listener, err := net.Listen("unix", filepath.Join(c.dir, socket))
	apptest.Must(t, err)
	t.Cleanup(func() { listener.Close() })
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			far, err := net.Dial("unix", filepath.Join(to.dir, socket))
			if err != nil {
				near.Close()
				continue
			}
			go c.carry(near, far, c.era.Load())
			go c.carry(far, near, c.era.Load())
		}
	}()
	return c
}

func (c *cable) carry(from, to net.Conn, era int64) {
	defer to.Close()
	for buffer := make([]byte, 32<<10); ; {
		n, err := from.Read(buffer)
		if err != nil {
			return
		}
		if era == c.era.Load() && !c.unplugged.Load() {
			_, _ = to.Write(buffer[:n])
		}
	}
}

func TestWakeUpsThatNeverComeAreMadeUpFor(t *testing.T) {
	t.Parallel()
	database := lonePrimary(t, pgtest.Dir(t))
	w, line := newWorld(t, external(urlOf(database.dir)), 3), newCable(t, database)
	direct, cabled := w.serve(), w.serve("--database-url", urlOf(line.dir))
	database.until(`count(*) = 2 ` + listeners + ` AND query LIKE 'SELECT%'`)

	poll := w.waiting(cabled, 1)
	line.era.Add(1)
	w.untilSent(direct, "unheard")
	if got := woken(t, poll); got.Get("messages.#").Int() != 1 {
		t.Fatalf("after its connections went silent, the waiter got %s", got.Raw)
	}

	// A node that dies between a commit and its notification leaves a change that nobody announces.
	poll = w.waiting(direct, 2)
	_, err := w.store.Jobs.Exec(t.Context(), `UPDATE accounts SET suspended_at = now() WHERE id = (party_at('@p2')).id`)
	apptest.Must(t, err)
	_ = cabled.End(os.Kill)
	if got := woken(t, poll); got.status != http.StatusForbidden {
		t.Fatalf("after the other node died, the waiter got %s", got.Raw)
	}
}

func TestAVanishedDatabaseGives503AndAShortLog(t *testing.T) {
	t.Parallel()
	database := lonePrimary(t, pgtest.Dir(t))
	w, line := newWorld(t, external(urlOf(database.dir)), 2), newCable(t, database)
	node := w.serve("--database-url", urlOf(line.dir)+"&connect_timeout=2")
	w.untilSent(node, "before")
	database.until(`count(*) = 1 ` + listeners + ` AND query LIKE 'SELECT%'`)

	line.unplugged.Store(true)
	caught := make(chan answer, 1)
	go func() { caught <- w.send(node, "during") }()
	if got := woken(t, caught); got.status != http.StatusServiceUnavailable {
		t.Fatalf("a send that was under way got %d %s", got.status, got.Raw)
	}
	w.untilMetric(node, "parley_database_up 0")
	for range 50 {
		if got := w.send(node, "during"); got.status != http.StatusServiceUnavailable || got.header.Get("Retry-After") == "" || got.Get("error.code").Str != "unavailable" {
			t.Fatalf("a send got %d %v %s", got.status, got.header, got.Raw)
		}
	}
	if got := do(w.request(t.Context(), http.MethodGet, node.Address+"/readyz", 0, nil)); got.status != http.StatusServiceUnavailable {
		t.Errorf("/readyz gave %d", got.status)
	}
	line.unplugged.Store(false)
	w.untilSent(node, "during")
	if node.After("the database is back"); strings.Count(node.Output(), "level=") > 15 {
		t.Errorf("the log is flooded:\n%s", node.Output())
	}
	_ = node.End(os.Kill) // a clean stop would wait to say goodbye on the dead connections
}

// After a quick failover, the node connects again at once and never finds the database unreachable.
func TestQueriesOnConnectionsThatWentSilentAreGivenUp(t *testing.T) {
	t.Parallel()
	database := lonePrimary(t, pgtest.Dir(t))
	w, line := newWorld(t, external(urlOf(database.dir)), 2), newCable(t, database)
	node := w.serve("--database-url", urlOf(line.dir))
	w.untilSent(node, "before")
	database.until(`count(*) = 1 ` + listeners + ` AND query LIKE 'SELECT%'`)

	lock, err := w.store.Jobs.Begin(t.Context())
	apptest.Must(t, err)
	defer lock.Rollback(context.Background()) //nolint:errcheck // it only frees the lock
	_, err = lock.Exec(t.Context(), `SELECT FROM mailboxes FOR UPDATE; LOCK outbox IN SHARE MODE`)
	apptest.Must(t, err)
	apptest.Must(t, database.ask(nil, fmt.Sprintf(`pg_notify('parley', 'test %d')`, outbox.Topic)))
	database.until(`EXISTS (SELECT FROM pg_locks WHERE relation = 'parley.outbox'::regclass AND NOT granted)`)
	caught := make(chan answer, 1)
	go func() { caught <- w.send(node, "during") }()
	database.until(`EXISTS (SELECT FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND query LIKE '%unnest(send(%')`)
	line.era.Add(1)
	apptest.Must(t, lock.Rollback(t.Context()))

	if got := woken(t, caught); got.status != http.StatusServiceUnavailable {
		t.Fatalf("a send that was under way got %d %s", got.status, got.Raw)
	}
	w.untilSent(node, "during")
	node.After(`the job \"outbox\" failed`)
	_ = node.End(os.Kill) // a clean stop would wait to say goodbye on the dead connections
}
