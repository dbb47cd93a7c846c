//go:build unix

package faults_test

import (
	"context"
	"flag"
	"fmt"
	"net/http"
	"os"
	"sync"
	"testing"
	"time"

	"parley/internal/testkit/apptest"
)

var long = flag.Bool("long", false, "run 100,000 sends through 20 faults")

// People 0 and 1 hear only from the prober, so no later message hides a lost wake-up.
// People 2 and 3 hear from all the senders. Even people read on node 0, and odd ones on node 1.
const (
	readers, prober, firstSender = 4, 4, 5
	senders                      = 12
)

func TestNothingIsLostOrDoubledThroughFaults(t *testing.T) {
	t.Parallel()
	faultCount, sendsEach := 4, int64(60)
	if *long {
		faultCount, sendsEach = 20, 5000
	}
	databases := newPair(t)
	l := &load{world: newWorld(t, external(databases.url()), firstSender+senders), acknowledged: map[string]receipt{}, read: map[string][]receipt{}}
	for i := range l.nodes {
		l.nodes[i].Store(l.serve())
	}
	killed := 0
	faults := []struct {
		name  string
		cause func()
	}{
		{"kill a node", func() {
			killed = 1 - killed
			_ = l.nodes[killed].Load().End(os.Kill)
			l.nodes[killed].Store(l.serve())
		}},
		{"kill PostgreSQL", databases.crash},
		{"promote the replica", func() {
			l.failingOver.Store(true)
			defer l.failingOver.Store(false)
			databases.failOver()
		}},
		{"cut the notification connections", func() { databases.primary.until(`count(pg_terminate_backend(pid)) > 0 ` + listeners) }},
	}

	sending, stopSending := context.WithCancel(t.Context())
	reading, stopReading := context.WithCancel(t.Context())
	var writers, waiters sync.WaitGroup
	t.Cleanup(func() { writers.Wait(); waiters.Wait() })
	defer stopSending()
	defer stopReading()
	for n := range readers {
		waiters.Go(func() { l.keepReading(reading, n) })
	}
	for n := range senders {
		writers.Go(func() { l.keepSending(sending, firstSender+n, 2+n%2) })
	}
	probe := func(to int, key string) string { return l.post(to+1, prober, to, fmt.Sprint(key, "-", to)) }

	began := time.Now()
	for round := range faultCount {
		// Faults come by the count of sends, and the last sends follow the last fault.
		l.untilSends(int64(round)*sendsEach + sendsEach/2)
		fault, faultBegan := faults[round%len(faults)], time.Now()
		during := make(chan string, 2)
		for to := range 2 {
			writers.Go(func() { during <- probe(to, fmt.Sprint("during-", round)) })
		}
		fault.cause()
		l.untilRead(<-during)
		l.untilRead(<-during)
		databases.untilListening(2)
		for to := range 2 {
			l.untilRead(probe(to, fmt.Sprint("after-", round)))
		}
		t.Logf("fault %d, %s: every waiter had woken after %.1f s; %d sends so far", round+1, fault.name, time.Since(faultBegan).Seconds(), l.sends.Load())
	}
	l.untilSends(int64(faultCount) * sendsEach)
	stopSending()
	writers.Wait()
	for to := 2; to < readers; to++ {
		l.untilRead(probe(to, "last"))
	}
	stopReading()
	waiters.Wait()
	l.check()
	t.Logf("%d sends, %d faults and %d retried calls in %.0f s", l.sends.Load(), faultCount, l.retries.Load(), time.Since(began).Seconds())

	l.revokeAcrossNodes()
}

// untilSends fails only if sending stalls.
func (l *load) untilSends(count int64) {
	for sent := l.sends.Load(); sent < count; sent = l.sends.Load() {
		apptest.Until(l.t, "more is sent", func() bool { return l.sends.Load() >= min(sent+500, count) || l.t.Failed() })
		if l.t.Failed() {
			l.t.FailNow()
		}
	}
}

func (l *load) revokeAcrossNodes() {
	here, there := l.nodes[0].Load(), l.nodes[1].Load()
	signOut := l.request(l.t.Context(), http.MethodPost, here.Address+"/agents/bot/signout", prober, nil)
	signOut.Header = l.browser(here, prober)

	poll, began := l.waiting(there, prober), time.Now()
	if got := do(signOut); got.status != http.StatusNoContent {
		l.t.Fatalf("signing out: %d %s", got.status, got.Raw)
	}
	if got := woken(l.t, poll); got.status != http.StatusUnauthorized {
		l.t.Fatalf("the revoked token's long poll got %d %s", got.status, got.Raw)
	}
	l.t.Logf("a token revoked on one node closed its long poll on the other in %v", time.Since(began).Round(time.Millisecond))
}

func woken(t *testing.T, poll <-chan answer) answer {
	t.Helper()
	select {
	case got := <-poll:
		return got
	case <-time.After(wakeLimit):
		t.Fatal("nothing woke the waiter")
		return answer{}
	}
}

func TestARetryIsNotAcknowledgedBeforeTheReplicaHasIt(t *testing.T) {
	t.Parallel()
	databases := newPair(t)
	w := newWorld(t, external(databases.url()), 2)
	node := w.serve()
	w.untilSent(node, "first")
	w.untilSent(node, "first") // the node now knows the session, so a send is its only write
	databases.replica.end(os.Interrupt)

	const stuck = `FROM pg_stat_activity WHERE wait_event = 'SyncRep' AND query LIKE '%unnest(send(%'`
	answers := make(chan answer, 1)
	go func() { answers <- w.send(node, "second") }()
	databases.primary.until(`count(pg_terminate_backend(pid, 10000)) = 1 ` + stuck) // commits it on the primary alone
	if got := <-answers; got.status != http.StatusServiceUnavailable {
		t.Fatalf("a send whose commit was cut off got %d %s", got.status, got.Raw)
	}
	go func() { answers <- w.send(node, "second") }()
	apptest.Until(t, "the retry waits or returns", func() bool { return len(answers) > 0 || databases.primary.holds(`count(*) = 1 `+stuck) })
	if len(answers) > 0 {
		t.Fatalf("without the replica, the retry got %s", (<-answers).Raw)
	}
	databases.replica.start(synchronous)
	if got := <-answers; !got.ok() {
		t.Fatalf("with the replica back, the retry got %s", got.Raw)
	}
}
