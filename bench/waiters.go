package main

import (
	"bufio"
	"fmt"
	"net/http"
	"time"

	"parley/internal/api"
	"parley/internal/ops/cast"
)

const (
	waiters = 10_000
	// A quiet stream asks the database once in this time.
	quietRound = 10 * api.Heartbeat
)

// waitersSuite keeps 10,000 agents on event streams, for one whole round of their heartbeats and queries.
func waitersSuite(s *session) {
	var people cast.Cast
	for i := range waiters / 10 {
		person := cast.Person{Handle: fmt.Sprint("person-", i), Password: new(false)}
		for j := range 10 {
			person.Agents = append(person.Agents, cast.Agent{Handle: fmt.Sprint("bot-", j)})
		}
		people.People = append(people.People, person)
	}
	p := s.install(people)
	empty, ok := p.memory("VmRSS")
	if !ok {
		failf("this suite reads /proc, so it needs Linux")
	}
	var agents []agent
	for address := range p.Tokens {
		agents = append(agents, p.agent(address))
	}

	for _, waiter := range agents {
		waiter.listen()
	}
	before := p.usage()
	select {
	case <-time.After(quietRound):
	case <-s.ctx.Done():
		check(s.ctx.Err())
	}
	after := p.usage()
	full, _ := p.memory("VmRSS")
	var connections, present int
	check(p.sql.QueryRow(p.ctx, `SELECT count(*) FROM pg_stat_activity WHERE application_name = 'parley'`).Scan(&connections))
	check(p.sql.QueryRow(p.ctx, `SELECT count(*) FROM parley.sessions WHERE last_seen_at > now() - $1::interval`, quietRound).Scan(&present))
	share := func(who int) float64 { return 100 * (after[who] - before[who]).Seconds() / quietRound.Seconds() }
	verdict(present == waiters, "sessions that were kept present = %d, target all", present)
	verdict((full-empty)/waiters < 60<<10, "memory for each waiter = %d KiB, target under 60", (full-empty)/waiters>>10)
	verdict(connections < 100, "database connections = %d, target none for each waiter", connections)
	verdict(share(0)+share(1) < 5, "processor = %.1f%% of a core in Parley and %.1f%% in PostgreSQL, target under 5%%", share(0), share(1))
}

// listen opens a stream of events, and leaves it open. Its few heartbeats fit the socket's buffer.
func (a agent) listen() {
	a.write("GET", api.Prefix+api.EventsPath, "")
	response := must(http.ReadResponse(a.reader, nil)) //nolint:bodyclose // it ends with its connection
	if first := must(bufio.NewReaderSize(response.Body, 64).ReadString('\n')); first != "event: "+api.ReadyEvent+"\n" {
		failf("a stream began with %s: %s", response.Status, first)
	}
}
