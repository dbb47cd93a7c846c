package message_test

import (
	"slices"
	"strings"

	"github.com/google/uuid"
)

// This file is the table in docs/permissions.md, written again from its words and not from the SQL.

type pair [2]string

type model struct {
	domain    map[string]string
	suspended map[string]bool
	policy    map[string]string
	contacts  map[pair]bool
	blocks    map[pair]bool
	rules     map[pair]string // by the person, about an agent, a person or a project
	grants    map[pair]bool   // by the agent, for a person, a project, "company", "replies" or a thread; true in Review mode
	members   map[pair]bool   // of a project; false for someone who is only invited
	threads   []*modelThread
}

type modelThread struct {
	id       uuid.UUID
	starter  string
	everyone []string // whom a reply goes to
	messages []*modelMessage
	// events is who wrote to whom, in order. A request counts for its recipient once it is accepted.
	events []modelEvent
	// emptied has the parties whose owner has emptied it from the trash, until they get or send more in it.
	emptied map[string]bool
	task    *modelTask // opened by its first message
}

type modelTask struct {
	worker string
	isOpen bool
}

type modelEvent struct {
	from, to  string
	delivered bool
}

type modelMessage struct {
	id      uuid.UUID
	author  string
	outcome map[string]string
	emptied map[string]bool // the parties whose copy has gone with the trash
	isRead  bool
}

func ownerOf(address string) string { return strings.Split(address, "/")[0] }

func isAgent(address string) bool { return address != ownerOf(address) }

func (t *modelThread) members() []string {
	members := []string{t.starter}
	for _, e := range t.events {
		if e.delivered && !slices.Contains(members, e.to) {
			members = append(members, e.to)
		}
	}
	return members
}

// wroteFirst reports whether account wrote to agent here before the agent wrote to that account.
func (t *modelThread) wroteFirst(account, agent string) bool {
	for _, e := range t.events {
		if e.from == agent && ownerOf(e.to) == account {
			return false
		} else if e.delivered && e.to == agent && ownerOf(e.from) == account {
			return true
		}
	}
	return false
}

// admits reports whether a party can see the thread: it, or an agent of theirs, wrote or was delivered something.
func (t *modelThread) admits(party string) bool {
	is := func(other string) bool { return (other == party || ownerOf(other) == party) && !t.emptied[other] }
	return slices.ContainsFunc(t.members(), is) || slices.ContainsFunc(t.messages, func(m *modelMessage) bool { return is(m.author) })
}

func (m *modelMessage) readableBy(party string) bool {
	if (m.author == party || ownerOf(m.author) == party) && !m.emptied[m.author] {
		return true
	}
	for to, outcome := range m.outcome {
		if m.emptied[to] {
			continue
		} else if outcome == "delivered" && to == party || (outcome == "delivered" || outcome == "pending") && ownerOf(to) == party {
			return true
		}
	}
	return false
}

func (m *model) colleagues(a, b string) bool { return m.domain[a] != "" && m.domain[a] == m.domain[b] }

// cover lists the kinds of grant that cover an agent's message to an account.
func (m *model) cover(agent, account string, t *modelThread) (kinds []string, review bool) {
	for _, g := range []struct {
		kind, target string
		applies      bool
	}{
		{"person", account, true},
		{"project", modelProjects[0], m.members[pair{modelProjects[0], account}]},
		{"project", modelProjects[1], m.members[pair{modelProjects[1], account}]},
		{"thread", t.id.String(), true},
		{"company", "company", m.colleagues(ownerOf(agent), account)},
		{"replies", "replies", t.wroteFirst(account, agent)},
	} {
		if inReview, ok := m.grants[pair{agent, g.target}]; ok && g.applies {
			kinds, review = append(kinds, g.kind), review || inReview
		}
	}
	return kinds, review
}

func (m *model) rule(account, sender string) string {
	if !isAgent(sender) {
		return ""
	} else if mode := m.rules[pair{account, sender}]; mode != "" {
		return mode
	} else if mode := m.rules[pair{account, ownerOf(sender)}]; mode != "" {
		return mode
	}
	for _, mode := range []string{"never", "ask", "always"} {
		for _, project := range modelProjects {
			if m.rules[pair{account, project}] == mode && m.members[pair{project, ownerOf(sender)}] && ownerOf(sender) != account {
				return mode
			}
		}
	}
	return ""
}

// leave takes a person out of a project, with their grants and their rule for its members.
func (m *model) leave(project, person string) {
	delete(m.members, pair{project, person})
	delete(m.rules, pair{person, project})
	for _, agent := range modelAgents {
		if ownerOf(agent) == person {
			delete(m.grants, pair{agent, project})
		}
	}
}

func (m *model) decide(s, r string, t *modelThread) (row int, outcome string) {
	from, to, members := ownerOf(s), ownerOf(r), t.members()
	kinds, _ := m.cover(s, to, t)
	rule := m.rule(to, s)
	bothPeople := !isAgent(s) && !isAgent(r)
	bothIn := slices.Contains(members, s) && slices.Contains(members, r)
	alone := bothPeople && !slices.ContainsFunc(members, func(p string) bool { return p != s && p != r })
	switch {
	case from == to:
		return 1, "delivered"
	case isAgent(s) && kinds == nil:
		return 2, "no_grant"
	case m.blocks[pair{from, to}] || m.blocks[pair{to, from}] || m.suspended[to] || rule == "never":
		return 3, "refused"
	case m.policy[r] == "closed" && !bothIn:
		return 4, "refused"
	case rule == "always":
		return 5, "delivered"
	case rule == "ask":
		return 5, "pending"
	case !alone && (slices.Contains(t.events, modelEvent{r, s, true}) || bothPeople && bothIn):
		return 6, "delivered"
	case !isAgent(s) && m.contacts[pair{from, to}]:
		return 7, "delivered"
	case m.policy[r] == "open" || m.policy[r] == "company" && m.colleagues(from, to):
		return 8, "delivered"
	case bothPeople:
		return 9, "refused"
	}
	return 10, "pending"
}

// dropShutOut declines what waits for an account from senders that it now blocks or never wants, and ends its tasks with them.
func (m *model) dropShutOut(account string) {
	shutsOut := func(other string) bool {
		return m.blocks[pair{account, ownerOf(other)}] || m.rule(account, other) == "never"
	}
	for _, t := range m.threads {
		for _, sent := range t.messages {
			if shutsOut(sent.author) {
				sent.settle(account, "refused")
			}
		}
		if k := t.task; k != nil && (ownerOf(k.worker) == account && shutsOut(t.starter) || ownerOf(t.starter) == account && shutsOut(k.worker)) {
			t.endTask()
		}
	}
}

// endTask also withdraws the opening message, if that is still in requests.
func (t *modelThread) endTask() {
	if t.task.isOpen {
		t.task.isOpen = false
		t.messages[0].settle(ownerOf(t.task.worker), "refused")
	}
}

// empty removes an account's copies. What waits in its requests stays.
func (t *modelThread) empty(account string) {
	for _, party := range modelParties {
		if ownerOf(party) != account {
			continue
		}
		t.emptied[party] = true
		for _, sent := range t.messages {
			sent.emptied[party] = sent.outcome[party] != "pending"
		}
	}
}

// settle decides a message's requests in one account, and returns whom they were for.
func (m *modelMessage) settle(account, outcome string) (settled []string) {
	for to, was := range m.outcome {
		if was == "pending" && ownerOf(to) == account {
			m.outcome[to], settled = outcome, append(settled, to)
		}
	}
	return settled
}

func (m *model) withdraw(account, other string) {
	delete(m.contacts, pair{account, other})
	for g := range m.grants {
		withOther := slices.ContainsFunc(m.threads, func(t *modelThread) bool {
			return t.id.String() == g[1] && slices.ContainsFunc(t.everyone, func(p string) bool { return ownerOf(p) == other })
		})
		if ownerOf(g[0]) == account && (g[1] == other || withOther) {
			delete(m.grants, g)
		}
	}
	for r, mode := range m.rules {
		if r[0] == account && ownerOf(r[1]) == other && mode == "always" {
			delete(m.rules, r)
		}
	}
}
