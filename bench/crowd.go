package main

import (
	"fmt"
	"strings"

	"parley/internal/ops/cast"
)

// crowd is pairs(n), in which the first sender also has so many contacts, a tenth as many agents,
// and a project with a fifth of them.
func crowd(n, contacts int) cast.Cast {
	people, host := pairs(n), ownerOf(sender(0))
	project := cast.Project{Owner: host, Handle: "crowd", Seats: []cast.Seat{{Agent: sender(0)}}}
	for i := range contacts {
		guest := ownerOf(recipient(n + i))
		people.People = append(people.People, cast.Person{Handle: guest, Password: new(false), Agents: []cast.Agent{{Handle: "bot"}}})
		people.Contacts = append(people.Contacts, [2]string{host, guest})
		people.Grants = append(people.Grants, cast.Grant{Agent: sender(0), To: guest})
		people.Rules = append(people.Rules, cast.Rule{By: guest, From: host, Mode: "always"})
		if i < contacts/5-1 {
			project.Members, project.Seats = append(project.Members, guest), append(project.Seats, cast.Seat{Agent: recipient(n + i)})
		}
	}
	for i := range contacts/10 - 1 {
		people.People[0].Agents = append(people.People[0].Agents, cast.Agent{Handle: fmt.Sprint("bot-", i)})
	}
	people.Projects = []cast.Project{project}
	return people
}

// crowdSuite times the tools, commands and pages for a large account, on small and large bodies.
func crowdSuite(s *session) {
	p := s.install(crowd(1, 1000))
	me, owner := p.agent(sender(0)), p.person(ownerOf(sender(0)))
	fifty := make([]string, 50)
	for i := range fifty {
		fifty[i] = recipient(1 + i)
	}
	toFifty, project := to(strings.Join(fifty, `","`)), ownerOf(sender(0))[1:]+"/crowd"
	f := s.measure(
		s.latency("plain send", func() { me.post(to(recipient(0)), prose(bodySize)) }),
		s.latency("send to 50", func() { me.post(toFifty, prose(bodySize)) }),
		s.latency("post in a project of 200", func() { me.post(`"project":"`+project+`"`, prose(bodySize)) }))
	f.atMost(10, "send to 50", "plain send")
	f.atMost(10, "post in a project of 200", "plain send")
	fmt.Println()

	workloads := append(p.bodyWorkloads("100 B", 100), p.bodyWorkloads("64 KiB", largestBody)...)
	for _, call := range [][2]string{{"whoami"}, {"find_recipients"}, {"find_recipients", `"query":"-99"`}, {"list_threads"}, {"set_status", `"status":"busy"`}} {
		workloads = append(workloads, s.latency(call[0]+" "+call[1], func() { me.call(call[0], "%s", call[1]) }))
	}
	for _, path := range []string{
		"/", "/threads", "/threads/new", "/agents", "/agents/bot", "/people", "/people/recipient-0", "/reach", "/activity",
		"/projects", "/projects/" + project, "/projects/" + project + "/members", "/settings",
	} {
		workloads = append(workloads, s.latency("page "+path, func() { owner.get(path) }))
	}
	s.measure(workloads...)
}

// bodyWorkloads read a thread of 51 messages of one size, and write to a busy one.
func (p *instance) bodyWorkloads(label string, size int) []workload {
	me, other, owner := p.agent(sender(0)), p.agent(recipient(0)), p.person(ownerOf(sender(0)))
	word := fmt.Sprint(rareWord, size)
	opened := me.post(to(recipient(0)), word+" "+prose(size-len(word)-1))
	id, threadID, thread := opened.get("id"), opened.get("thread"), inThread(opened)
	for range 50 {
		me.post(thread, prose(size))
	}
	// The timed sends go to someone else, so that what is read stays the same size.
	busy := me.post(to(recipient(1)), prose(size)).get("thread")
	return []workload{
		p.latency("post_message, "+label, func() { me.post(`"thread":"`+busy+`"`, prose(size)) }),
		p.latency("check_inbox, "+label, func() { other.call("check_inbox", "%s", thread) }),
		p.latency("read_thread, "+label, func() { other.call("read_thread", "%s", thread) }),
		p.latency("read_attachment, "+label, func() { other.call("read_attachment", `"id":"%s","offset":-20000`, id) }),
		p.latency("search_messages, "+label, func() { other.call("search_messages", `"query":"%s"`, word).expect(1) }),
		p.latency("mark_messages twice, "+label, func() {
			other.call("mark_messages", `"ids":["%s"],"as":"read"`, id)
			other.call("mark_messages", `"ids":["%s"],"as":"unread"`, id)
		}),
		p.latency("thread page, "+label, func() { owner.get("/threads/" + threadID) }),
		p.latency("parley send, "+label, func() {
			send := p.beside(sender(0), "send", "--thread", busy)
			send.Stdin = strings.NewReader(prose(size))
			output(send)
		}),
		p.latency("parley inbox, "+label, func() { output(p.beside(recipient(0), "inbox", "--thread", threadID)) }),
		p.latency("parley read, "+label, func() { output(p.beside(recipient(0), "read", threadID)) }),
		p.latency("parley search, "+label, func() { output(p.beside(recipient(0), "search", word)) }),
	}
}
