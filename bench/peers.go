package main

import (
	"strings"
	"time"
)

// peersSuite sends from one server to another on this machine, and counts messages as they reach the far inboxes.
func peersSuite(s *session) {
	const loopback = "--allow-networks=127.0.0.0/8"
	near, far := s.install(pairs(clients), loopback), s.install(pairs(clients), loopback)
	output(near.command("peers", "add", "http://"+far.host))
	output(far.command("peers", "add", "http://"+near.host))
	senders := make([]agent, clients)
	for i := range clients {
		senders[i] = near.agent(sender(i))
		// The hosts were not known when the casts were seeded.
		near.choose(`put_grant(as_caller((party_at($1)).id), 'person', (stand_in($2)).id, NULL, false)`, sender(i), ownerOf(recipient(i))+"@"+far.host)
		far.choose(`(stand_in($2)).id; INSERT INTO rules (account_id, source_id, mode) SELECT (party_at($1)).id, (party_at($2)).id, 'always'`,
			ownerOf(recipient(i)), ownerOf(sender(i))+"@"+near.host)
	}
	local := func(i int) { senders[i].post(to(recipient(i)), prose(bodySize)) }
	remote := func(i int) {
		senders[i].call("post_message", `%s,"body":"%s"`, to(recipient(i)+"@"+far.host), prose(bodySize))
	}
	f := s.measure(
		workload{"send, 16 clients", "/s", func() float64 { return near.stored(clients, local) }},
		workload{"send to another server, 16 clients", "/s", func() float64 { return near.delivered(far, remote) }})
	f.atLeast(1.0/3, "send to another server, 16 clients", "send, 16 clients")
}

// choose runs the rules' own functions, in statements that semicolons divide. The first is an expression.
func (p *instance) choose(statements, one, other string) {
	sql := strings.NewReplacer("$1", "'"+one+"'", "$2", "'"+other+"'").Replace(statements)
	must(p.sql.Exec(p.ctx, `SET LOCAL search_path = parley, parley_api, parley_private; SELECT `+sql))
}

// delivered is the rate from the first send until the last is in far's inboxes. It fails unless each is there once.
func (p *instance) delivered(far *instance, send func(client int)) float64 {
	const inInboxes = "copies WHERE folder = 'inbox'"
	before, start := far.count(inInboxes), time.Now()
	done, _ := p.rate(clients, send)
	for p.count("peer_queue") > 0 {
		if time.Sleep(20 * time.Millisecond); time.Since(start) > 30*p.Duration {
			failf("the queue for the other server did not empty")
		}
	}
	took := time.Since(start)
	if added := far.count(inInboxes) - before; added != done {
		failf("Parley acknowledged %d messages and the other server delivered %d", done, added)
	}
	return float64(done) / took.Seconds()
}
