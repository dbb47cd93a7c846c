package main

import (
	"bytes"
	"fmt"
	"time"
)

const (
	clients   = 16
	inboxSize = 20
	// The last message of a run, which tells its reader to stop.
	farewell = "END OF RUN"
	// Time for a reader to settle into waiting, so that its wake-up is what gets measured.
	settle = 2 * time.Millisecond
)

// headlineSuite has the headline workloads, from a fresh install.
func headlineSuite(s *session) {
	p := s.install(pairs(2*clients + 2))
	workloads := append(p.sendWorkloads(), p.readWorkloads()...)
	workloads = append(workloads,
		workload{"floor, 1 client", "/s", func() float64 { return p.floor(1) }},
		workload{"floor, 16 clients", "/s", func() float64 { return p.floor(clients) }})
	if s.Only == "" {
		if peer := p.startPeer(); peer != nil {
			workloads = append(workloads, peer.workloads()...)
		}
	}
	f := s.measure(workloads...)
	for _, send := range []string{"send", "send in one thread"} {
		f.atLeast(2, send+", 16 clients", "peer send, 16 clients")
		f.atLeast(0.2, send+", 16 clients", "floor, 16 clients")
	}
	f.atLeast(1.25, "send, 1 client", "peer send, 1 client")
	f.atLeast(1.5, "send to readers, 16 clients", "peer send to readers, 16 clients")
	f.atMost(1.25, "send to receive", "peer send to receive")
	f.atMost(0.5, "inbox of 20", "peer inbox of 20")
	if peak, ok := p.memory("VmHWM"); ok {
		verdict(peak < 60<<20, "peak memory without PostgreSQL = %d MiB, target under 60", peak>>20)
	}
}

// sendWorkloads have nobody reading. A plain send starts a thread.
func (p *instance) sendWorkloads() []workload {
	senders, threads := make([]agent, clients), make([]string, clients)
	for i := range clients {
		senders[i] = p.agent(sender(i))
		threads[i] = inThread(senders[i].post(to(recipient(i)), prose(bodySize)))
	}
	start := func(i int) { senders[i].post(to(recipient(i)), prose(bodySize)) }
	return []workload{
		{"send, 1 client", "/s", func() float64 { return p.stored(1, start) }},
		{"send, 16 clients", "/s", func() float64 { return p.stored(clients, start) }},
		{"send in one thread, 16 clients", "/s", func() float64 {
			return p.stored(clients, func(i int) { senders[i].post(threads[i], prose(bodySize)) })
		}},
	}
}

// follower reads an inbox by long poll.
type follower struct {
	agent
	cursor string
}

func (f *follower) wait() { f.start("check_inbox", `"after":"%s","wait_seconds":50`, f.cursor) }

func (f *follower) receive() result {
	page := f.finish()
	f.cursor = page.get("cursor")
	return page
}

func (p *instance) readWorkloads() []workload {
	const first, quiet, idle = clients, 2 * clients, 2*clients + 1
	senders, readers := map[int]agent{}, map[int]*follower{}
	for i := first; i <= idle; i++ {
		senders[i], readers[i] = p.agent(sender(i)), &follower{agent: p.agent(recipient(i))}
	}
	for range inboxSize {
		senders[idle].post(to(recipient(idle)), prose(bodySize))
	}
	return []workload{
		{"send to readers, 16 clients", "/s", func() float64 {
			return p.withReaders(func(i int, body string) { senders[first+i].post(to(recipient(first+i)), body) }, func(i int) (int, []byte) {
				readers[first+i].wait()
				page := readers[first+i].receive()
				return page.messages(), page
			})
		}},
		p.timed("send to receive", func() time.Duration {
			readers[quiet].wait()
			time.Sleep(settle)
			body, start := prose(bodySize), time.Now()
			senders[quiet].start("post_message", `%s,"body":"%s"`, to(recipient(quiet)), body)
			readers[quiet].receive().expect(1)
			took := time.Since(start)
			senders[quiet].finish()
			return took
		}),
		p.latency("inbox of 20", func() { readers[idle].call("check_inbox", "").expect(inboxSize) }),
	}
}

// withReaders is the rate at which messages are both sent and read. It fails unless each is read once.
func (s *session) withReaders(send func(client int, body string), receive func(client int) (messages int, text []byte)) float64 {
	sent, read := make([]int, clients), make([]int, clients)
	start := time.Now()
	together(2*clients, func(n int) {
		i := n % clients
		if n < clients {
			for ; time.Since(start) < s.Duration; sent[i]++ {
				send(i, prose(bodySize))
			}
			send(i, farewell)
			return
		}
		for ended := false; !ended; {
			messages, text := receive(i)
			read[i], ended = read[i]+messages, bytes.Contains(text, []byte(farewell))
		}
	})
	total := 0
	for i := range clients {
		if total += read[i]; read[i] != sent[i]+1 {
			failf("%d messages were sent and %d were read", sent[i]+1, read[i])
		}
	}
	return float64(total) / time.Since(start).Seconds()
}

func (e *ejabberd) workloads() []workload {
	name := func(kind string, i int) string { return fmt.Sprint(kind, i) }
	senders, readers := make([]*chatter, clients), make([]*chatter, clients)
	for i := range clients {
		senders[i], readers[i] = e.signIn(name("sender", i)), e.signIn(name("reader", i))
		e.register(name("away", i))
	}
	idle := e.signIn("idle")
	for range inboxSize {
		senders[0].send("idle", prose(bodySize))
		idle.receive()
	}
	toAway := func(i int) { senders[i].send(name("away", i), prose(bodySize)) }
	return []workload{
		{"peer send, 1 client", "/s", func() float64 { return e.stored(1, toAway) }},
		{"peer send, 16 clients", "/s", func() float64 { return e.stored(clients, toAway) }},
		{"peer send to readers, 16 clients", "/s", func() float64 {
			return e.withReaders(func(i int, body string) { senders[i].send(name("reader", i), body) },
				func(i int) (int, []byte) { return 1, readers[i].receive() })
		}},
		e.timed("peer send to receive", func() time.Duration {
			time.Sleep(settle)
			body, start := prose(bodySize), time.Now()
			senders[0].startSend("reader0", body)
			readers[0].receive()
			took := time.Since(start)
			senders[0].finishSend()
			return took
		}),
		e.latency("peer inbox of 20", func() { idle.readArchive(inboxSize) }),
	}
}
