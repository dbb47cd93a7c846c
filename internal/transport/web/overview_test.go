package web_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"parley/internal/core/message"
	"parley/internal/testkit/apptest"
)

func TestTheOverviewSaysWhatEachAgentIsDoing(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair)
	ana, ben := owner{t, app, "@ana"}, owner{t, app, "@ben"}
	ana.sees("/agents", "Not connected", "!Unread", "!Working on")
	ana.sees("/agents?show=stuck", "No agent is stuck")

	app.Call("@ana/coder#api", "set_status", apptest.Args{"status": "Migrating <orders>"})
	job := app.Send("@ben/reviewer", message.Draft{To: []string{"@ana/coder"}, Subject: "Update the docs", Body: "Please"})
	app.Send("@ben", message.Draft{To: []string{"@ana/coder"}, Body: "And the tests"})
	app.SQL(`UPDATE copies SET position = position - 125 * 60e6 WHERE message_id = $1`, job.ID)
	app.Call("@ana/coder#docs", "mark_messages", apptest.Args{"ids": job.ID, "as": "claimed"})
	for _, path := range []string{"/agents", "/agents/coder"} {
		ana.sees(path, "Active", "Working on Update the docs", "Migrating <orders>", "2 messages, the oldest for 2 hours")
	}
	ana.sees("/agents?show=stuck", "No agent is stuck")
	ben.sees("/agents", "!Migrating", "!Update the docs")

	app.SQL(`UPDATE sessions SET last_seen_at = now() - interval '3 hours'`)
	app.SQL(`UPDATE credentials SET last_used_at = now() - interval '3 hours'`)
	ana.sees("/agents", "Idle", "away for 3 hours", "!Working on", "!Migrating")
}

func TestAStuckAgentComesWithTheActionThatHelps(t *testing.T) {
	t.Parallel()
	toCoder := message.Draft{To: []string{"@ana/coder"}, Body: "Hello"}
	longAgo := func(app *apptest.App) {
		app.SQL(`UPDATE copies SET position = position - 11 * 60e6`)
		app.SQL(`UPDATE sessions SET last_seen_at = now() - interval '11 minutes'`)
		app.SQL(`UPDATE credentials SET last_used_at = last_used_at - interval '11 minutes'`)
	}
	// Each case gets @ana/coder stuck, and returns where the action must lead.
	for action, arrange := range map[string]func(ana owner) string{
		"Connect it": func(ana owner) string {
			ana.app.Send("@ben", message.Draft{To: toCoder.To, Body: "Thanks", NoReply: true})
			ana.sees("/agents?show=stuck", "No agent is stuck")
			ana.app.Send("@ben", toCoder)
			return "/agents/coder#connect"
		},
		"Set up waking": func(ana owner) string {
			ana.app.As("@ana/coder")
			ana.app.Send("@ben", toCoder)
			ana.sees("/agents?show=stuck", "No agent is stuck")
			longAgo(ana.app)
			return "/agents/coder#harnesses"
		},
		"Review it": func(ana owner) string {
			ana.app.SQL(`UPDATE grants SET review = true`)
			return "/messages/" + ana.app.Send("@ana/coder", message.Draft{To: []string{"@ben"}, Body: "Held"}).ID.String()
		},
		"Answer it": func(ana owner) string {
			return "/#question-" + ana.app.Call("@ana/coder", "ask_owner", apptest.Args{"question": "Deploy?"}).Get("id").Str
		},
		"Accept or decline": func(ana owner) string { return "/messages/" + ana.app.Send("@cyd", toCoder).ID.String() },
		"Open the task": func(ana owner) string {
			task := ana.app.Call("@ben/reviewer", "post_message", apptest.Args{"to": toCoder.To, "body": "Port it", "task": true}).Get("id").Str
			ana.app.Call("@ana/coder", "update_task", apptest.Args{"task": task, "state": "working"})
			ana.sees("/agents", "Working on Port it", "!Open the task")
			longAgo(ana.app)
			return "/messages/" + task
		},
		"Read and resume": func(ana owner) string {
			thread := ana.app.Send("@ben/reviewer", toCoder).Thread
			for turn := range 30 {
				_, _ = ana.app.TrySend([]string{"@ana/coder", "@ben/reviewer"}[turn%2], message.Draft{Thread: thread, Body: fmt.Sprint("Turn ", turn)}) // the last is refused
			}
			return "/threads/" + thread.String()
		},
	} {
		t.Run(action, func(t *testing.T) {
			t.Parallel()
			ana := owner{t, apptest.Start(t, apptest.Pair), "@ana"}
			ana.posts("/agents", "handle=docs")
			link := regexp.MustCompile(`href="` + regexp.QuoteMeta(arrange(ana)) + `">\s*` + action)
			for _, path := range []string{"/agents", "/agents?show=stuck", "/agents/coder"} {
				if !link.MatchString(ana.app.Get("@ana", path).Body) {
					t.Errorf("%s has no %s in:\n%s", path, link, ana.read(path))
				}
			}
			ana.sees("/agents?show=stuck", "Stuck 1", "!@ana/docs")
		})
	}
}

func TestAThreadGrantShowsItsSubjectAndDate(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair)
	ana := owner{t, app, "@ana"}
	for _, draft := range []message.Draft{{Subject: "Totals", Body: "Cents?"}, {Body: "Which index is slow?"}} {
		draft.To = []string{"@ana/coder"}
		thread := app.Send("@ben", draft).Thread
		app.SQL(`UPDATE messages SET sent_at = '2026-03-04 05:06Z'`)
		app.Send("@ben", message.Draft{Thread: thread, Body: "Later"})
		ana.posts("/agents/coder/grants", "kind=thread&thread="+thread.String())
	}
	ana.sees("/agents/coder", "Totals With @ben · 4 Mar 2026", "Which index is slow? With @ben · 4 Mar 2026")
}

func TestEachAgentHasItsOwnLookAndIsStillAnAgent(t *testing.T) {
	t.Parallel()
	ana := owner{t, apptest.Start(t, apptest.Pair), "@ana"}
	for _, handle := range []string{"code-review", "bot1", "bot2", "x", "-"} {
		ana.posts("/agents", "handle="+handle)
	}
	looks := map[string]bool{}
	for _, avatar := range regexp.MustCompile(`<span class="avatar agent[^>]*>`).FindAllString(ana.app.Get("@ana", "/agents").Body, -1) {
		looks[avatar] = strings.Contains(avatar, "AI agent for @ana")
		if !looks[avatar] {
			t.Errorf("this does not say that it is an agent: %s", avatar)
		}
	}
	if len(looks) != 6 {
		t.Errorf("six agents have these looks: %v", looks)
	}
}
