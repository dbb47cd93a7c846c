package main

import (
	"fmt"
	"time"

	"parley/internal/ops/cast"
)

const (
	wideMembers    = 600
	seatsPerMember = 10
)

// widePostSuite times other accounts' sends while posts go to 6,000 inboxes, one after another.
func widePostSuite(s *session) {
	people, host := pairs(1+upkeepSenders), ownerOf(sender(0))
	project := cast.Project{Owner: host, Handle: "wide", Seats: []cast.Seat{{Agent: sender(0)}}}
	for i := range wideMembers {
		member := cast.Person{Handle: fmt.Sprint("@member-", i), Password: new(false)}
		for j := range seatsPerMember {
			handle := fmt.Sprint("bot-", j)
			member.Agents = append(member.Agents, cast.Agent{Handle: handle})
			project.Seats = append(project.Seats, cast.Seat{Agent: member.Handle + "/" + handle, FollowsAll: true})
		}
		people.People, project.Members = append(people.People, member), append(project.Members, member.Handle)
	}
	people.Projects = []cast.Project{project}
	p := s.install(people)
	poster := p.agent(sender(0))
	post := func() { poster.post(`"project":"`+host[1:]+`/wide"`, prose(bodySize)) }
	f := s.measure(
		s.latency("post to 6,000 inboxes", post),
		workload{"send p99", "ms", func() float64 { return p.sendsDuring(func() { time.Sleep(s.Duration) }) }},
		workload{"send p99 during such posts", "ms", func() float64 { return p.sendsDuring(func() { post(); post(); post() }) }})
	f.atMost(3, "send p99 during such posts", "send p99")
}
