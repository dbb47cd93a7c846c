package e2e_test

import (
	"strings"
	"testing"

	"parley/internal/testkit/apptest"
)

func TestJavaScriptA2AClientFollowsATask(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair)
	client := startClient(t, "a2a.mjs", app.Tokens["@ana/coder"], app.Address+"/a2a/ben/reviewer")
	prints := func(wanted ...string) {
		t.Helper()
		for _, line := range wanted {
			if got := client.line(); got != line {
				t.Fatalf("the client printed %q and not %q", got, line)
			}
		}
	}
	reads := func(body string) (task string) {
		t.Helper()
		m := app.Call("@ben/reviewer", "check_inbox", nil).Get("messages.0")
		if m.Get("untrusted.body").Str != body {
			t.Fatalf("the worker read %s", m)
		}
		return m.Get("task").Str
	}

	prints("TASK_STATE_SUBMITTED")
	task := reads("Review the schema")
	app.Call("@ben/reviewer", "update_task", apptest.Args{"task": task, "state": "working"})
	app.Call("@ben/reviewer", "update_task", apptest.Args{"task": task, "state": "input-required", "body": "Which table?"})
	prints("TASK_STATE_WORKING", "TASK_STATE_INPUT_REQUIRED Which table?", "TASK_STATE_SUBMITTED")
	app.Call("@ben/reviewer", "update_task", apptest.Args{"task": reads("orders"), "state": "completed", "body": "It is fine",
		"attachments": []apptest.Args{{"name": "notes.txt", "text": "total is in cents"}}})
	prints("artifact by @ben/reviewer: It is fine, total is in cents", "TASK_STATE_COMPLETED", "stored: It is fine, total is in cents")
	apptest.Must(t, client.process.Wait())
}

func TestOwnerFollowsATaskAndWritesACard(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair)
	opened := app.Call("@ana/coder", "post_message", apptest.Args{"to": "@ben/reviewer", "subject": "Schema", "body": "Review the orders table.", "task": true})
	ben := talkAs(t, app, "@ben", "/threads/"+opened.Get("thread").Str)
	ben.See("No session has taken it up.")
	app.Call("@ben/reviewer", "update_task", apptest.Args{"task": opened.Get("task").Str, "state": "working", "body": "Starting now."})
	app.SQL(`UPDATE grants SET review = true`)
	app.Call("@ben/reviewer", "update_task", apptest.Args{"task": opened.Get("task").Str, "state": "completed", "body": "It is fine."})
	ben.See("Session 1 has it.")
	ben.See("Moves its task to: Completed")
	ben.Shots("task")
	ben.Click("Release")
	ben.See("No session has taken it up.")
	ben.Click("Cancel task")
	ben.See("Canceled")
	ben.NotSee("Cancel task")

	ben.Go("/agents/reviewer")
	ben.Click("Advanced")
	ben.Fill("Description", "Reviews <b>schemas</b>.")
	ben.Fill("Skills", "SQL: Checks tables\nGo")
	ben.Click("Save card")
	ben.See("Its card has a description and 2 skills.")
	card := app.Do("GET", "/a2a/ben/reviewer/.well-known/agent-card.json", nil, "Authorization", "Bearer "+app.Tokens["@ana/coder"])
	if !strings.Contains(card.Body, "Checks tables") {
		t.Fatalf("the card is %s", card.Body)
	}
}
