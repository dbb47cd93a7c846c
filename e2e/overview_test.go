package e2e_test

import (
	"testing"

	"parley/internal/core/message"
	"parley/internal/testkit/apptest"
)

func TestAnOwnerSeesTheTeamAndUnsticksAnAgent(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, `{"people": [
		{"handle": "ana", "agents": [{"handle": "coder"}, {"handle": "docs"}, {"handle": "nightly-build"}, {"handle": "release"}, {"handle": "triage"}]},
		{"handle": "ben", "password": false, "agents": [{"handle": "reviewer"}]}],
		"contacts": [["@ana", "@ben"]],
		"grants": [{"agent": "@ana/release", "to": "@ben", "review": true}, {"agent": "@ben/reviewer", "to": "@ana"}],
		"rules": [{"by": "@ana", "from": "@ben", "mode": "always"}]}`)
	app.Call("@ana/coder#web", "whoami", apptest.Args{})
	app.Call("@ana/docs#manual", "whoami", apptest.Args{})
	app.SQL(`UPDATE sessions SET last_seen_at = now() - interval '3 hours' WHERE agent_id = (party_at('@ana/docs')).id`)
	app.SQL(`UPDATE credentials SET last_used_at = now() - interval '3 hours' WHERE party_id = (party_at('@ana/docs')).id`)
	task := app.Call("@ben/reviewer", "post_message", apptest.Args{"to": "@ana/coder", "subject": "Move the order totals to cents", "body": "All tables, please.", "task": true})
	app.Call("@ana/coder#api", "update_task", apptest.Args{"task": task.Get("id").Str, "state": "working"})
	app.Send("@ben", message.Draft{To: []string{"@ana/nightly-build"}, Body: "Is the build green?"})
	ana := signedIn(t, app, "@ana")
	ana.Click("Agents")
	ana.See("Working on Move the order totals to cents")
	app.UntilWaiting("@ana")
	app.Call("@ana/coder#api", "set_status", apptest.Args{"status": "Rewriting the invoices table, then the refunds"})
	app.Send("@ana/release", message.Draft{To: []string{"@ben"}, Subject: "Version 2 is out", Body: "The notes are attached."})
	ana.See("Rewriting the invoices table")
	ana.See("for your review")
	ana.Shots("team")

	ana.Click("Stuck")
	ana.NotSee("@ana/triage")
	ana.Click("Review it")
	ana.Click("Approve")
	ana.Click("Conversations")
	ana.Shots("team-conversations")
	ana.Go("/agents?show=stuck")
	ana.NotSee("@ana/release")
	ana.Click("Connect it")
	ana.See("Waiting for its first call")

	ana.Go("/agents/coder")
	ana.Shots("agent-overview")
	for link, text := range map[string]string{"#policy": "Save policy", "#grant-company": "Your company", "#connections": "Make token", "#a2a-card": "Save card", "?q=ben": "Add grant"} {
		ana.Go("/people")
		ana.Go("/agents/coder" + link)
		ana.See(text)
		ana.NotSee("Activity and budgets")
	}
}
