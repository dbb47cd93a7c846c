package main

import (
	"fmt"
	"net/url"
	"strings"

	"parley/internal/ops/cast"
)

// growthSuite times the same acts for a small account and a large one, since none should cost more
// for the contacts, agents or mail that it does not touch.
func growthSuite(s *session) {
	install := func(contacts int) *instance {
		people := crowd(2, contacts)
		people.People[0].Admin = true
		people.Grants = append(people.Grants, cast.Grant{Agent: sender(1), To: ownerOf(sender(0))})
		return s.install(people)
	}
	small, large := install(30).acts(10), install(1000).acts(5000)
	var workloads []workload
	for i := range small {
		small[i].name, large[i].name = small[i].name+", small", large[i].name+", large"
		workloads = append(workloads, small[i], large[i])
	}
	f := s.measure(workloads...)
	for i := range small {
		if f[small[i].name] != nil && f[large[i].name] != nil {
			fmt.Printf("%-52s %9.2f× small\n", large[i].name, f.median(large[i].name)/f.median(small[i].name))
		}
	}
}

// acts first gives the account so many messages in each of two threads, and as many in threads of their own.
// Each act leaves the settings as it found them.
func (p *instance) acts(history int) []workload {
	me, other := p.agent(sender(0)), p.agent(recipient(0))
	owner, friend := p.person(ownerOf(sender(0))), p.person(ownerOf(recipient(0)))
	opened := me.post(to(recipient(0)), prose(bodySize))
	first, long := opened.get("id"), opened.get("thread")
	busy := me.post(to(recipient(0)), prose(bodySize)).get("thread") // takes the timed replies, so that long keeps its size
	for range history {
		me.post(`"thread":"`+busy+`"`, prose(bodySize))
		me.post(`"thread":"`+long+`"`, prose(bodySize))
		other.post(to(sender(0)), prose(bodySize))
	}
	must(p.sql.Exec(p.ctx, `VACUUM (ANALYZE, PARALLEL 0)`))

	workloads := append(p.mailActs(me, other, owner, long, busy), p.settingActs(owner, friend)...)
	for _, path := range []string{
		"/threads/" + long, "/threads/" + long + "?before=" + first, "/search?q=" + rareWord, "/search?q=" + rareWord + "&thread=" + long,
		"/addresses?to=recipient-1", "/contact-suggestions?person=recipient-1", "/projects/sender-0/crowd/seats", "/admin", "/settings/data",
		"/reach/why?mine=" + sender(0) + "&theirs=" + recipient(0), "/privacy",
	} {
		name := strings.NewReplacer(long, "ID", first, "ID").Replace(path)
		workloads = append(workloads, p.latency(fmt.Sprintf("page %.36s", name), func() { owner.get(path) }))
	}
	return workloads
}

func (p *instance) mailActs(me, other agent, owner person, long, busy string) []workload {
	// One has no grant, and no rule lets the other in.
	ungranted, stranger := p.agent(ownerOf(sender(0))+"/bot-0"), p.agent(sender(1))
	held := func(from agent, recipient string) string {
		return from.call("post_message", `%s,"request_access":true,"body":"%s"`, to(recipient), prose(bodySize)).get("id")
	}
	return []workload{
		p.latency("whoami", func() { me.call("whoami", "") }),
		p.latency("reply in a long thread", func() { me.post(`"thread":"`+busy+`"`, prose(bodySize)) }),
		p.latency("reply there from the web", func() { owner.post("/threads/"+busy, url.Values{"body": {prose(bodySize)}}) }),
		p.latency("read_thread of a long thread", func() { other.call("read_thread", `"thread":"%s"`, long) }),
		p.latency("archive it and bring it back", func() {
			owner.submit("/threads/"+long+"/move folder=archive", "/threads/"+long+"/move folder=inbox")
		}),
		p.latency("open a task, update_task twice", func() {
			task := other.post(to(sender(0))+`,"task":true`, prose(bodySize)).get("id")
			me.call("update_task", `"task":"%s","state":"working"`, task)
			me.call("update_task", `"task":"%s","state":"completed","body":"%s"`, task, prose(bodySize))
		}),
		p.latency("ask_owner and answer", func() {
			question := me.call("ask_owner", `"question":"%s","choices":["yes","no"]`, prose(100)).get("id")
			owner.submit("/questions/" + question + "/choices/0")
		}),
		p.latency("hold and approve", func() { owner.submit("/messages/" + held(ungranted, recipient(0)) + "/approve grant=thread") }),
		p.latency("hold and reject", func() { owner.submit("/messages/" + held(ungranted, recipient(0)) + "/reject") }),
		p.latency("request and accept", func() { owner.submit("/messages/" + held(stranger, sender(0)) + "/answer answer=once") }),
		p.latency("request and decline", func() { owner.submit("/messages/" + held(stranger, sender(0)) + "/answer answer=decline") }),
	}
}

func (p *instance) settingActs(owner, friend person) []workload {
	const project = "/projects/sender-0/crowd"
	act := func(name string, forms ...string) workload {
		return p.latency(name, func() { owner.submit(forms...) })
	}
	return []workload{
		act("grant and remove", "/agents/bot-1/grants kind=replies", "/agents/bot-1/grants/replies/remove"),
		act("change a policy twice", "/agents/bot-1/policy policy=closed", "/agents/bot-1/policy policy=contacts"),
		act("change a rule twice", "/people/recipient-3/rule mode=never", "/people/recipient-3/rule mode=always"),
		act("block and unblock", "/people/recipient-1/block", "/people/recipient-1/unblock"),
		act("make a token and sign out", "/agents/bot-1/tokens name=laptop", "/agents/bot-1/signout"),
		act("seat and unseat", project+"/seats agent=@sender-0/bot-1&role=speak", project+"/seats/bot-1/remove"),
		act("suspend and restore", "/admin/accounts/recipient-1/suspend", "/admin/accounts/recipient-1/restore"),
		p.latency("invite, join and leave a project", func() {
			owner.submit(project + "/members person=@recipient-0")
			friend.submit(project+"/accept", project+"/leave")
		}),
	}
}
