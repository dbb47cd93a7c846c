package main

import (
	"fmt"
	"sync/atomic"
	"time"

	"parley/internal/ops/cast"
)

const (
	waiters     = 10_000
	longestPoll = 50
)

// waitersSuite keeps 10,000 agents in long polls, each renewed as it ends, for one whole round of them.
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

	// Arrivals are spread over one poll's length, as they would be.
	var measured atomic.Bool
	const round = longestPoll * time.Second
	together(waiters+1, func(i int) {
		if i < waiters {
			time.Sleep(round * time.Duration(i) / waiters)
			for polls := 0; polls < 2 && !measured.Load(); polls++ {
				agents[i].start("check_inbox", `"wait_seconds":%d`, longestPoll)
				if polls == 0 {
					agents[i].finish().expect(0)
				}
			}
			return
		}
		defer measured.Store(true)
		time.Sleep(round)
		before := p.usage()
		time.Sleep(round / 2)
		after := p.usage()
		full, _ := p.memory("VmRSS")
		var connections int
		check(p.sql.QueryRow(p.ctx, `SELECT count(*) FROM pg_stat_activity WHERE application_name = 'parley'`).Scan(&connections))
		share := func(who int) float64 { return 100 * (after[who] - before[who]).Seconds() / (round / 2).Seconds() }
		verdict((full-empty)/waiters < 60<<10, "memory for each waiter = %d KiB, target under 60", (full-empty)/waiters>>10)
		verdict(connections < 100, "database connections = %d, target none for each waiter", connections)
		verdict(share(0)+share(1) < 5, "processor = %.1f%% of a core in Parley and %.1f%% in PostgreSQL, target under 5%%", share(0), share(1))
	})
}
