package message_test

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/uuid"
	"pgregory.net/rapid"

	"parley/internal/auth/caller"
	"parley/internal/core/agent"
	"parley/internal/core/contact"
	"parley/internal/core/message"
	"parley/internal/core/project"
	"parley/internal/db"
	"parley/internal/refusal"
	"parley/internal/server"
	"parley/internal/testkit/apptest"
)

// docs/contributing.md has the command for a long run with random seeds.
func init() {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "30", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
}

var (
	modelPeople   = []string{"@ana", "@ben", "@cyd"}
	modelAgents   = []string{"@ana/a", "@ana/b", "@ben/a", "@ben/b", "@cyd/a"}
	modelParties  = slices.Concat(modelPeople, modelAgents)
	modelProjects = []string{"ana/x", "ben/y"}
)

// trial is one random history, played on the model and on the real thing.
type trial struct {
	*model
	*rapid.T
	app  *apptest.App
	as   map[string]*caller.Caller
	seen map[string]int
}

func TestTheTwoYesesAgreeWithTheTable(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, `{"people": [
		{"handle": "ana", "password": false, "agents": [{"handle": "a"}, {"handle": "b"}]},
		{"handle": "ben", "password": false, "agents": [{"handle": "a"}, {"handle": "b"}]},
		{"handle": "cyd", "password": false, "agents": [{"handle": "a"}]}],
		"projects": [{"owner": "@ana", "handle": "x"}, {"owner": "@ben", "handle": "y"}]}`,
		func(s *server.Settings) { s.HourlySends, s.HourlyStrangers = 1e9, 1e9 })
	callers, seen := map[string]*caller.Caller{}, map[string]int{}
	for _, party := range modelParties {
		callers[party] = app.As(party)
	}
	rapid.Check(t, func(rt *rapid.T) {
		app.SQL(`DELETE FROM contacts; DELETE FROM blocks; DELETE FROM rules; DELETE FROM grants; DELETE FROM copies; DELETE FROM attempts;
			DELETE FROM tasks; DELETE FROM messages; DELETE FROM message_keys; DELETE FROM participants; DELETE FROM threads; DELETE FROM activity;
			DELETE FROM project_rules; DELETE FROM project_members m USING projects p WHERE p.id = m.project_id AND p.owner_id <> m.account_id;
			UPDATE accounts SET suspended_at = NULL, uses_project_rules = false`)
		x := trial{T: rt, app: app, as: callers, seen: seen, model: &model{
			domain: map[string]string{}, suspended: map[string]bool{}, policy: map[string]string{},
			contacts: map[pair]bool{}, blocks: map[pair]bool{}, rules: map[pair]string{}, grants: map[pair]bool{},
			members: map[pair]bool{{"ana/x", "@ana"}: true, {"ben/y", "@ben"}: true},
		}}
		x.arrange()
		for range 70 {
			pick(x, x.start, x.start, x.reply, x.reply, x.reply, x.reply, x.answer, x.answer, x.choose, x.grant, x.emptyTrash, x.startTask, x.endTask, x.changeTeam)()
		}
		x.checkReaders()
		x.checkTasks()
	})
	t.Log(seen)
	for _, want := range strings.Fields(`1/delivered 2/no_grant 3/refused 4/refused 5/delivered 5/pending 6/delivered 7/delivered
		8/delivered 9/refused 10/pending person project project_rule company replies thread held accepted emptied task_ended`) {
		if seen[want] < 3 {
			t.Errorf("%s came up only %d times", want, seen[want])
		}
	}
}

// pick draws evenly. Rapid favours small numbers, which would starve the later choices.
func pick[T any](x trial, choices ...T) T {
	return choices[(rapid.Uint32().Draw(x.T, "choice")*2654435761>>8)%uint32(len(choices))]
}

func (x trial) must(err error) {
	if err != nil {
		x.Fatal(err)
	}
}

func except(list []string, one string) []string {
	return slices.DeleteFunc(slices.Clone(list), func(other string) bool { return other == one })
}

func (x trial) arrange() {
	for _, person := range modelPeople {
		x.domain[person] = pick(x, "acme.example", "acme.example", "acme.example", "other.example", "", "")
		x.app.SQL(`UPDATE accounts SET work_domain = $2 WHERE id = $1`, x.as[person].Account, db.Null(x.domain[person]))
	}
	for _, a := range modelAgents {
		x.setPolicy(a)
		x.grant()
		x.grant()
	}
	x.toggleContact("@ana", "@ben")
	for range 12 {
		x.changeTeam()
	}
	for range 5 {
		x.choose()
	}
}

func (x trial) setPolicy(a string) {
	x.policy[a] = pick(x, "contacts", "contacts", "open", "company", "closed")
	x.must(agent.SetPolicy(x.Context(), x.as[ownerOf(a)], a, x.policy[a]))
}

func (x trial) toggleContact(me, other string) {
	if x.contacts[pair{me, other}] {
		x.must(contact.Remove(x.Context(), x.as[me], other))
		x.withdraw(me, other)
		x.withdraw(other, me)
		x.dropShutOut(me)
		x.dropShutOut(other)
		return
	}
	x.app.SQL(`SELECT make_contacts($1, $2)`, x.as[me].Account, x.as[other].Account)
	x.contacts[pair{me, other}], x.contacts[pair{other, me}] = true, true
}

// choose has someone change their mind about someone else.
func (x trial) choose() {
	me := pick(x, modelPeople...)
	other := pick(x, except(modelPeople, me)...)
	switch what := pick(x, "contact", "contact", "contact", "rule", "rule", "rule", "rule", "rule", "policy", "block", "suspend"); {
	case what == "suspend" || x.suspended[me]:
		x.suspended[me] = !x.suspended[me]
		x.app.SQL(`UPDATE accounts SET suspended_at = CASE WHEN $2 THEN now() END WHERE id = $1`, x.as[me].Account, x.suspended[me])
	case what == "block" || x.blocks[pair{me, other}]:
		x.blocks[pair{me, other}] = !x.blocks[pair{me, other}]
		x.must(contact.SetBlock(x.Context(), x.as[me], other, x.blocks[pair{me, other}]))
		x.dropShutOut(me)
	case what == "contact":
		x.toggleContact(me, other)
	case what == "policy":
		x.setPolicy(me + "/a")
	default:
		source, mode := pick(x, other, other+"/a"), pick(x, "always", "always", "ask", "ask", "never", "")
		x.rules[pair{me, source}] = mode
		x.must(contact.SetRule(x.Context(), x.as[me], source, mode))
		x.dropShutOut(me)
	}
}

func (x trial) grant() {
	a := pick(x, modelAgents...)
	owner := ownerOf(a)
	g := agent.Grant{Kind: pick(x, "person", "person", "company", "replies"), Person: pick(x, except(modelPeople, owner)...), Review: pick(x, 1, 2, 3, 4, 5) == 1}
	if x.suspended[owner] || g.Kind == "company" && x.domain[owner] == "" {
		return
	}
	x.must(agent.SaveGrant(x.Context(), x.as[owner], a, g, nil))
	if g.Kind != "person" {
		g.Person = g.Kind
	}
	x.grants[pair{a, g.Person}] = g.Review
}

// changeTeam has someone join or leave a project, or make a choice about its members.
func (x trial) changeTeam() {
	name, a := pick(x, modelProjects...), pick(x, modelAgents...)
	me, owner := ownerOf(a), project.OwnerOf(name)
	if x.suspended[me] || x.suspended[owner] || x.blocks[pair{owner, me}] {
		return
	}
	joined, invited := x.members[pair{name, me}]
	switch what := pick(x, "leave", "grant", "grant", "rule", "rule", "rule"); {
	case !invited:
		x.must(project.Invite(x.Context(), x.as[owner], name, me))
		if x.members[pair{name, me}] = false; pick(x, true, true, false) {
			x.join(name, me)
		}
	case !joined:
		x.join(name, me)
	case what == "leave" && me != owner:
		x.must(project.Leave(x.Context(), x.as[me], name))
		x.leave(name, me)
	case what == "grant":
		x.grants[pair{a, name}] = pick(x, 1, 2, 3, 4) == 1
		x.must(agent.SaveGrant(x.Context(), x.as[me], a, agent.Grant{Kind: "project", Project: name, Review: x.grants[pair{a, name}]}, nil))
	default:
		x.rules[pair{me, name}] = pick(x, "always", "always", "ask", "ask", "never", "")
		x.must(project.SetRule(x.Context(), x.as[me], name, x.rules[pair{me, name}]))
		if x.rules[pair{me, name}] == "never" {
			x.dropShutOut(me)
		}
	}
}

func (x trial) join(name, me string) {
	x.must(project.Answer(x.Context(), x.as[me], name, true))
	x.members[pair{name, me}] = true
	for _, person := range modelPeople {
		if x.rules[pair{person, name}] == "never" {
			x.dropShutOut(person)
		}
	}
}

func (x trial) start() {
	s := pick(x, modelParties...)
	var to []string
	for range pick(x, 1, 1, 2, 3) {
		if r := pick(x, except(modelParties, s)...); !slices.Contains(to, r) {
			to = append(to, r)
		}
	}
	x.send(s, &modelThread{starter: s, emptied: map[string]bool{}}, to, draftTo(to...))
}

func (x trial) startTask() {
	s := pick(x, modelParties...)
	worker := pick(x, except(modelAgents, s)...)
	draft := draftTo(worker)
	draft.TaskState = message.Submitted
	x.send(s, &modelThread{starter: s, emptied: map[string]bool{}, task: &modelTask{worker, true}}, []string{worker}, draft)
}

// endTask has the newest task's requester cancel it, or its worker complete it, with no message.
func (x trial) endTask() {
	for _, t := range slices.Backward(x.threads) {
		if t.task == nil {
			continue
		}
		who, state := t.starter, "canceled"
		if pick(x, true, false) {
			who, state = t.task.worker, "completed"
		}
		if x.suspended[ownerOf(who)] {
			return
		}
		err := x.as[who].DB.Call(x.Context(), nil, "move_task($1, $2, $3)", t.messages[0].id, state, 1)
		switch {
		case !t.messages[0].readableBy(who):
			if !refusal.Is(err, refusal.NotFound) {
				x.Fatalf("%s ended a task that it cannot see: %v", who, err)
			}
		case t.task.isOpen:
			x.must(err)
			x.seen["task_ended"]++
			t.endTask()
			if who == t.task.worker {
				t.messages[0].isRead = true
			}
		}
		return
	}
}

func (x trial) checkTasks() {
	for _, t := range x.threads {
		if t.task != nil && x.app.Count(`tasks WHERE thread_id = $1 AND is_open <> $2`, t.id, t.task.isOpen) > 0 {
			x.Fatalf("the task of %s for %s should have is_open %v", t.starter, t.task.worker, t.task.isOpen)
		}
	}
}

func (x trial) emptyTrash() {
	if len(x.threads) == 0 {
		return
	}
	t := pick(x, x.threads[max(0, len(x.threads)-3):]...)
	if me := ownerOf(pick(x, t.everyone...)); !x.suspended[me] && t.admits(me) {
		x.must(message.Shelve(x.Context(), x.as[me], t.id, "trash"))
		x.must(message.EmptyTrash(x.Context(), x.as[me]))
		x.seen["emptied"]++
		t.empty(me)
	}
}

func (x trial) reply() {
	if len(x.threads) == 0 {
		return
	}
	t := pick(x, x.threads[max(0, len(x.threads)-3):]...)
	s := pick(x, t.everyone...)
	s = pick(x, s, s, s, s, ownerOf(s), pick(x, modelParties...))
	x.send(s, t, except(t.everyone, s), draftIn(t.id))
}

func (x trial) send(s string, t *modelThread, to []string, draft message.Draft) {
	if isAgent(s) {
		draft.Session = 1
	}
	receipt, err := x.app.Relay.Send(x.Context(), x.as[s], draft)
	sent, code, held := x.expect(s, t, to)
	if code != "" || err != nil {
		if !refusal.Is(err, code) {
			x.Fatalf("%s to %v gave %v, want %q for %v", s, to, err, code, sent.outcome)
		}
		return
	}
	if held != (receipt.State == "held") {
		x.Fatalf("%s to %v is %s", s, to, receipt.State)
	} else if held {
		x.seen["held"]++
		receipt, err = message.Approve(x.Context(), x.as[ownerOf(s)], receipt.ID, message.Approval{})
		x.must(err)
	}
	got := map[string]string{}
	for _, r := range receipt.Recipients {
		if got[r.To] = r.Outcome; r.Code == refusal.NoGrant {
			got[r.To] = "no_grant"
		}
	}
	if fmt.Sprint(got) != fmt.Sprint(sent.outcome) {
		x.Fatalf("%s got %v, want %v", s, got, sent.outcome)
	}

	if t.id == uuid.Nil {
		t.id, x.threads = receipt.Thread, append(x.threads, t)
	}
	sent.id, t.messages = receipt.ID, append(t.messages, sent)
	t.everyone, t.emptied[s] = append(except(t.everyone, s), s), false
	for _, r := range to {
		if outcome := sent.outcome[r]; outcome == "delivered" || outcome == "pending" {
			t.everyone, t.events = append(except(t.everyone, r), r), append(t.events, modelEvent{s, r, outcome == "delivered"})
			t.emptied[r] = t.emptied[r] && outcome == "pending"
		}
	}
}

func (x trial) expect(s string, t *modelThread, to []string) (sent *modelMessage, code refusal.Code, held bool) {
	sent = &modelMessage{author: s, outcome: map[string]string{}, emptied: map[string]bool{}}
	if x.suspended[s] {
		return sent, refusal.Unauthenticated, false
	} else if x.suspended[ownerOf(s)] {
		return sent, refusal.Suspended, false
	} else if !t.admits(s) {
		return sent, refusal.NotFound, false
	}
	count := map[string]int{}
	for _, r := range to {
		row, outcome := x.decide(s, r, t)
		sent.outcome[r] = outcome
		count[outcome]++
		x.seen[fmt.Sprint(row, "/", outcome)]++
		if row == 5 && x.rules[pair{ownerOf(r), s}]+x.rules[pair{ownerOf(r), ownerOf(s)}] == "" {
			x.seen["project_rule"]++
		}
		if kinds, review := x.cover(s, ownerOf(r), t); row > 2 {
			if held = held || review; len(kinds) == 1 {
				x.seen[kinds[0]]++
			}
		}
	}
	reached := count["delivered"]+count["pending"] > 0
	if count["no_grant"] > 0 && (t.id == uuid.Nil || !reached) {
		code = refusal.NoGrant
	} else if !reached {
		code = refusal.NotAccepting
	}
	return sent, code, held
}

// answer has an owner accept or decline the newest message that waits for them.
func (x trial) answer() {
	me, accept, grant := pick(x, modelPeople...), pick(x, true, true, true, false), pick(x, true, true, false)
	if x.suspended[me] {
		return
	}
	for _, t := range slices.Backward(x.threads) {
		for _, sent := range t.messages {
			settled := sent.settle(me, map[bool]string{true: "delivered", false: "refused"}[accept])
			if settled == nil {
				continue
			}
			x.must(message.AnswerRequest(x.Context(), x.as[me], sent.id, map[bool]string{true: "once", false: "decline"}[accept], grant))
			for _, r := range settled {
				if accept {
					x.seen["accepted"]++
					t.events = append(t.events, modelEvent{sent.author, r, true})
					t.emptied[r] = false
				} else if t.task != nil && sent == t.messages[0] {
					t.task.isOpen = false
				}
				if accept && grant && isAgent(r) {
					x.grants[pair{r, t.id.String()}] = false
				}
			}
			if s := slices.Min(settled); pick(x, true, true, false) {
				x.send(s, t, except(t.everyone, s), draftIn(t.id))
			}
			return
		}
	}
}

// checkReaders compares who can read each message, who has it in their inbox, and who holds its key.
func (x trial) checkReaders() {
	x.app.SQL(`UPDATE accounts SET suspended_at = NULL`)
	for _, party := range modelParties {
		var all, readable, inbox []uuid.UUID
		for _, t := range x.threads {
			for _, sent := range t.messages {
				if all = append(all, sent.id); sent.readableBy(party) {
					readable = append(readable, sent.id)
				}
				if sent.outcome[party] == "delivered" && !sent.emptied[party] && !sent.isRead {
					inbox = append(inbox, sent.id)
				}
			}
		}
		me := x.as[party]
		got, err := db.Value[[]uuid.UUID](x.Context(), me.DB, `SELECT ARRAY(SELECT id FROM messages WHERE id = ANY ($1))`, all)
		x.must(err)
		x.same(party+" reads", got, readable)

		page, err := x.app.Relay.Inbox(x.Context(), me, message.InboxQuery{Folder: "inbox", Session: 1, Size: message.Size{Messages: 100}})
		x.must(err)
		got = nil
		for _, m := range page.Messages {
			if m.Label.Author != party {
				got = append(got, m.ID)
			}
		}
		x.same(party+"'s inbox", got, inbox)

		if keys := x.app.Count(`message_keys WHERE vault_id = $1 AND message_id = ANY ($2)`, me.Account, all); !isAgent(party) && keys != len(readable) {
			x.Fatalf("%s holds %d keys for %d messages", party, keys, len(readable))
		}
	}
}

func (x trial) same(what string, got, want []uuid.UUID) {
	if len(got) != len(want) || slices.ContainsFunc(want, func(id uuid.UUID) bool { return !slices.Contains(got, id) }) {
		x.Fatalf("%s: %v, want %v", what, got, want)
	}
}
