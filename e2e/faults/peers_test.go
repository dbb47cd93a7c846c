//go:build unix

package faults_test

import (
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"parley/internal/server"
	"parley/internal/testkit/apptest"
)

// link is a server's public address. It passes connections on to the process that is running, if any.
type link struct {
	net.Listener
	mu     sync.Mutex
	target string
	open   []net.Conn
}

func newLink(t *testing.T) *link {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	apptest.Must(t, err)
	l := &link{Listener: listener}
	t.Cleanup(func() { _ = l.Close(); l.leadTo("") })
	go func() {
		for caller, err := l.Accept(); err == nil; caller, err = l.Accept() {
			l.pass(caller)
		}
	}()
	return l
}

func (l *link) pass(caller net.Conn) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.target != "" {
		if server, err := net.Dial("tcp", l.target); err == nil {
			l.open = append(l.open, caller, server)
			go func() { _, _ = io.Copy(server, caller); _ = server.Close() }()
			go func() { _, _ = io.Copy(caller, server); _ = caller.Close() }()
			return
		}
	}
	_ = caller.Close()
}

// leadTo cuts every connection, in the middle of whatever it carries.
func (l *link) leadTo(target string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, conn := range l.open {
		_ = conn.Close()
	}
	l.target, l.open = target, nil
}

// side is one of two servers. Its agents and the other server both reach it through its link.
type side struct {
	*load
	link    *link
	process *apptest.Process
	listen  string
}

func newSide(t *testing.T, people int) *side {
	store := apptest.NewStore(t)
	return &side{link: newLink(t), load: &load{world: newWorld(t, server.Location{DatabaseURL: store.AdminURL, Keys: store.Ring.Text()}, people)}}
}

func (s *side) host() string { return s.link.Addr().String() }

func (s *side) start() {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	apptest.Must(s.t, err)
	s.listen = free.Addr().String()
	apptest.Must(s.t, free.Close())
	s.process = s.serve("--listen="+s.listen, "--url=http://"+s.host(), "--allow-networks=127.0.0.0/8", "--thread-budget=100000000")
	s.link.leadTo(s.listen)
	s.nodes[0].Store(s.process)
	s.nodes[1].Store(s.process)
}

func (s *side) parley(args ...string) string {
	return apptest.Run(s.t, append(args, "--database-url", s.store.DatabaseURL, "--keys", s.store.Keys)...)
}

func (s *side) count(from string) (n int) {
	apptest.Must(s.t, s.store.Jobs.QueryRow(s.t.Context(), `SELECT count(*) FROM `+from).Scan(&n))
	return n
}

func TestNothingIsLostBetweenServers(t *testing.T) {
	t.Parallel()
	const writers = 4
	each, faultCount := 100, 3
	if *long {
		each, faultCount = 2500, 9
	}
	near, far := newSide(t, writers), newSide(t, 1)
	near.parley("peers", "add", "http://"+far.host())
	far.parley("peers", "add", "http://"+near.host())
	_, err := near.store.Jobs.Exec(t.Context(), `SELECT put_grant(as_caller(id), 'person', (stand_in($1)).id, NULL, false) FROM parties WHERE kind = 'agent'`, "@p0@"+far.host())
	apptest.Must(t, err)
	_, err = far.store.Jobs.Exec(t.Context(), `UPDATE parties SET policy = 'open' WHERE kind = 'agent'`)
	apptest.Must(t, err)
	near.start()
	far.start()
	if found := near.parley("doctor", "--url=http://"+near.host()); !strings.Contains(found, "Mail can go to "+far.host()+" and come from it.") {
		t.Fatalf("doctor says:\n%s", found)
	}

	// Writers stay a little ahead of the faults, so that each fault meets mail on its way.
	var allowed atomic.Int64
	var writing sync.WaitGroup
	defer writing.Wait()
	defer allowed.Store(int64(each))
	for w := range writers {
		writing.Go(func() {
			thread := ""
			for n := 0; n < each && !t.Failed(); n++ {
				for int64(n) >= allowed.Load() {
					time.Sleep(5 * time.Millisecond)
				}
				key := fmt.Sprint(w, " ", n)
				args := apptest.Args{"to": []string{agent(0) + "@" + far.host()}, "body": key, "key": key}
				if n%3 > 0 { // order must hold within a thread and across threads
					args["thread"] = thread
				}
				thread = near.insist(t.Context(), 0, w, "post_message", args).Get("thread").Str
			}
		})
	}
	for fault := range faultCount {
		allowed.Store(int64(each * (fault + 1) / faultCount))
		patiently(t, "mail arrives", func() int { return far.count(`messages`) }, writers*each*(3*fault+1)/(3*faultCount))
		t.Logf("fault %d comes with %d arrived and %d queued", fault, far.count(`messages`), near.count(`peer_queue`))
		if victim := []*side{far, near, nil}[fault%3]; victim != nil {
			_ = victim.process.End(os.Kill)
			victim.link.leadTo("")
			victim.start()
			continue
		}
		far.link.leadTo("")
		apptest.Until(t, "the sender notices the cut", func() bool { return near.count(`peer_links WHERE failing_since IS NOT NULL`) == 1 })
		far.link.leadTo(far.listen)
	}
	patiently(t, "each is delivered", func() int { return near.count(`remote_states WHERE state = 'delivered'`) }, writers*each)

	next := make([]int, writers)
	for args := (apptest.Args{"limit": 100}); ; {
		page := far.insist(t.Context(), 0, 0, "check_inbox", args)
		for _, message := range page.Get("messages").Array() {
			var w, n int
			if _, err := fmt.Sscan(message.Get("untrusted.body").Str, &w, &n); err != nil || n != next[w] {
				t.Fatalf("message %d of writer %d came in place of %d (%v)", n, w, next[w], err)
			}
			next[w]++
		}
		if args["after"] = page.Get("cursor").Str; !page.Get("more").Bool() {
			break
		}
	}
	if !slices.Equal(next, slices.Repeat([]int{each}, writers)) || near.count(`messages`) != writers*each {
		t.Fatalf("of %d each, %v were read, and the sender has %d", each, next, near.count(`messages`))
	}
	if list := near.parley("peers", "list"); !strings.Contains(list, "It cannot be reached.") {
		t.Fatalf("the list lacks the last error:\n%s", list)
	}
}

// patiently waits for a count for as long as it keeps rising.
func patiently(t *testing.T, what string, count func() int, want int) {
	t.Helper()
	for have := count(); have < want; have = count() {
		apptest.Until(t, what, func() bool { time.Sleep(20 * time.Millisecond); return count() > have })
	}
}
