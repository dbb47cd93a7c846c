package e2e_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"parley/e2e/browser"
	"parley/internal/testkit/apptest"
	"parley/internal/testkit/pgtest"
)

func TestDemoIsReadyToShowAndLeavesNothing(t *testing.T) {
	t.Parallel()
	temp, realData := pgtest.Dir(t), t.TempDir()
	apptest.Must(t, os.Chmod(temp, 0o755))
	command := apptest.Command(t, "demo")
	command.Env = append(command.Env, "TMPDIR="+temp, "PARLEY_DATA="+realData, "PARLEY_KEYS="+filepath.Join(realData, "keys"),
		"PARLEY_DATABASE_URL=postgres:///parley?host="+realData, "PARLEY_URL=https://parley.example")
	demo := apptest.ServeCommand(t, command)
	password, token := strings.TrimSpace(demo.After("Password:")), strings.TrimSpace(demo.After("Token:"))
	entries := func(dir string) int {
		found, err := os.ReadDir(dir)
		apptest.Must(t, err)
		return len(found)
	}

	ana := browser.New(t, demo.Address)
	ana.Go("/signin")
	ana.Fill("Handle", strings.TrimSpace(demo.After("Handle:")))
	ana.Fill("Password", password)
	ana.Click("Sign in")
	for _, card := range []string{"@cyd invites you to cyd/on-call", "@dee joined ana/checkout", "@eli wants to be your contact",
		"Release notes for 2.4", "Parcel weights", "Sandbox for shipping labels", "Who restarts staging?"} {
		ana.See(card)
	}
	ana.Shots("demo-queue")
	ana.Go("/threads")
	if rows := ana.Text("main"); !strings.Contains(rows, "How slow is slow?") || !strings.Contains(rows, "Staging is down, so") {
		t.Errorf("a task's row does not show its latest message: %q", rows)
	}
	ana.Go("/projects/ana/checkout")
	if pins := ana.Text("#project-pins"); !strings.Contains(pins, "whole cents") {
		t.Errorf("the pins are %q", pins)
	}
	ana.Shots("demo-project")
	ana.Click("Checkout is slow since the last deploy")
	ana.See("checkout.log")
	ana.Shots("demo-thread")
	ana.Go("/projects/ana/checkout/tasks")
	for _, group := range []string{"Needs input (1)", "Working (1)", "Submitted (1)", "Ended (2)", "On a task"} {
		ana.See(group)
	}
	ana.Shots("demo-tasks")
	ana.Viewport(360, 740)
	var cut bool
	ana.Eval(`[...document.querySelectorAll(".row-detail:has(bdi)")].some(step => step.scrollWidth > step.clientWidth)`, &cut)
	if cut {
		t.Error("on a phone, a task's last step is cut off before its words")
	}
	ana.Viewport(1280, 800)
	ana.Click("Check the tax on discounted baskets")
	ana.Click("Reassign")
	ana.Shots("demo-task")
	ana.Fill("New worker", "@cyd/ops")
	ana.Click("Reassign task")
	ana.See("Task for @cyd/ops")
	ana.See("Task: Submitted")
	ana.Go("/projects/ana/checkout")

	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, demo.Address+"/mcp", strings.NewReader(
		`{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "post_message", "arguments": {"project": "ana/checkout", "subject": "From a visitor", "body": "Hello"}}}`))
	apptest.Must(t, err)
	request.Header = http.Header{"Authorization": {"Bearer " + token}, "Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	response, err := http.DefaultClient.Do(request)
	apptest.Must(t, err)
	apptest.Must(t, response.Body.Close())
	ana.See("From a visitor")

	whileRunning := entries(temp)
	ana.ExpectNetworkErrors()
	apptest.Must(t, demo.End(os.Interrupt))
	if whileRunning == 0 || entries(temp) > 0 || entries(realData) > 0 {
		t.Errorf("the temporary folder held %d entries and then %d; the real one holds %d", whileRunning, entries(temp), entries(realData))
	}
}
