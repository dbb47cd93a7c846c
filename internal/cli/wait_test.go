package cli_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"parley/internal/core/message"
	"parley/internal/core/task"
	"parley/internal/server"
	"parley/internal/testkit/apptest"
)

func toCoder(app *apptest.App, body string, noReply bool) message.Receipt {
	return app.Send("@ben/reviewer", message.Draft{To: []string{"@ana/coder"}, Body: body, NoReply: noReply})
}

func (s shell) staysAsleep() {
	s.t.Helper()
	if out := s.start("", "wait", "--timeout", "0").ends(1); out != "" {
		s.t.Fatalf("a time-out printed %q", out)
	}
}

func TestEachMessageWakesASessionOnce(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair)
	api := tokenShell(t, app, "@ana/coder#api")
	docs := api.with("PARLEY_SESSION=docs")
	toCoder(app, "FYI", true)
	app.Send("@ana/coder#api", message.Draft{To: []string{"@ana/coder"}, Body: "To whichever sibling is free"})
	api.start("", "wait", "--timeout", "1s").ends(1)

	first := toCoder(app, strings.Repeat("long ", 5000), false)
	toCoder(app, strings.Repeat("longer ", 4000), false)
	if got := api.run("wait") + docs.run("wait", "--json"); got != "2 new messages\n{\"count\":3}\n" {
		t.Fatalf("the sessions printed %q", got)
	}
	for _, as := range []string{"read", "unread", "claimed"} {
		app.Call("@ana/coder#docs", "mark_messages", apptest.Args{"ids": first.ID, "as": as})
	}
	// The claim lapses, which moves the message past both cursors.
	app.SQL(`UPDATE sessions SET last_seen_at = now() - interval '11 minutes'`)
	api.staysAsleep()
	if app.Count(`copies WHERE claimed`) != 0 {
		t.Fatal("the claim did not lapse")
	}
}

func TestATaskThatChangesWithNoMessageWakes(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair)
	requester, worker := tokenShell(t, app, "@ana/coder#api"), tokenShell(t, app, "@ben/reviewer#api")
	wakes := func(s shell) {
		t.Helper()
		mustHold(t, s.run("wait", "--timeout", "0"), "1 new message")
	}
	id := app.Send("@ana/coder#api", message.Draft{To: []string{"@ben/reviewer"}, Body: "Review", TaskState: task.Submitted}).Task
	wakes(worker)
	for range 2 {
		app.Call("@ben/reviewer#api", "update_task", apptest.Args{"task": id, "state": task.Working})
		apptest.Must(t, task.Release(t.Context(), app.As("@ben"), id))
		wakes(worker)
	}
	requester.staysAsleep()
	apptest.Must(t, task.Cancel(t.Context(), app.As("@ben"), id))
	for _, s := range []shell{requester, worker} {
		wakes(s)
		s.staysAsleep()
	}
}

func TestOfSeveralWaitersEachMessageWakesOne(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair)
	api, coder := tokenShell(t, app, "@ana/coder#api"), app.As("@ana/coder").Party
	waiters := []*job{api.start("", "wait"), api.start("", "wait"), api.start("", "wait")}
	for left := len(waiters); left > 0; left-- {
		apptest.Until(t, "the rest wait", func() bool {
			return app.Hub.Watching(coder) == left && strings.Count(waiters[0].out.String()+waiters[1].out.String()+waiters[2].out.String(), "\n") == len(waiters)-left
		})
		toCoder(app, "Wake", false)
	}
	for _, waiter := range waiters {
		mustHold(t, waiter.ends(0), "1 new message\n")
	}
}

func TestHooksOfTwoAgentsShareASessionName(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair)
	agents, home := []string{"@ana/coder", "@ben/reviewer"}, t.TempDir()
	var hooks []*job
	for _, agent := range agents {
		s := tokenShell(t, app, agent+"#api")
		s.home = home
		hooks = append(hooks, s.start("{}", "hook", "opencode"))
		app.UntilWaiting(agent)
	}
	for i, agent := range agents {
		app.Send(agents[1-i], message.Draft{To: []string{agent}, Body: "Wake"})
		mustHold(t, hooks[i].ends(0), "session: 1.")
	}
}

func TestWaitRidesOutARestart(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair)
	waiter := tokenShell(t, app, "@ana/coder#api").start("", "wait")
	app.UntilWaiting("@ana/coder")
	app.Stop()
	waiter.prints("Still trying.")
	app = app.Node(func(s *server.Settings) { s.Listen = strings.TrimPrefix(app.Address, "http://") })
	app.UntilWaiting("@ana/coder")
	toCoder(app, "Back", false)
	mustHold(t, waiter.ends(0), "1 new message")
}

func TestListenRunsOneAtATimeAndLosesNothing(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair)
	api := tokenShell(t, app, "@ana/coder#api")
	toCoder(app, "Confidential", false)
	api.fails(1, "not found", "", "listen", "--", "no-such-program")
	listener := api.start("", "listen", "--", "sh", "-c",
		`env | grep Confidential; echo "start $PARLEY_COUNT $PARLEY_SESSION$*"; until [ -e go ]; do sleep 0.02; done; echo end`)
	listener.prints("start 1")
	toCoder(app, "Confidential two", false)
	toCoder(app, "Confidential three", false)
	apptest.Must(t, os.WriteFile(filepath.Join(api.folder, "go"), nil, 0o600))
	app.UntilWaiting("@ana/coder")
	listener.prints("start 2 api\nend")
	apptest.Must(t, listener.Process.Signal(os.Interrupt))
	if got := listener.ends(0); got != "start 1 api\nend\nstart 2 api\nend\n" {
		t.Fatalf("the runs printed %q", got)
	}
}

func TestConnectHookDoctorAndUndo(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair)
	api := tokenShell(t, app, "@ana/coder#api")
	isEmpty := func() bool {
		entries, err := os.ReadDir(api.folder)
		return err == nil && len(entries) == 0
	}
	mustHold(t, api.run("connect", "claude", "--dry-run"), app.Address, "mcp__parley__check_inbox")
	api.fails(1, "--yes", "", "connect", "claude")
	if !isEmpty() {
		t.Fatal("files were written without a yes")
	}
	mustHold(t, api.start("Y\r\n", "connect", "Claude Code").ends(0), "as session api")
	unnamed := api.with("PARLEY_SESSION=")
	mustHold(t, unnamed.run("doctor"), "@ana/coder, session api", "has not been seen")
	api.with("PARLEY_SESSION=docs").fails(1, "Claude Code is session api", "", "doctor")

	hook := unnamed.with("CLAUDE_CODE_SESSION_ID=s", "CLAUDE_CODE_SESSION_ATTENDED=1", "CLAUDE_CODE_ENTRYPOINT=cli", "CLAUDE_PROJECT_DIR="+api.folder).
		start(`{"session_id": "s"}`, "hook", "claude", "--session", "api", "--url", app.Address)
	app.UntilWaiting("@ana/coder")
	toCoder(app, "Confidential", false)
	if said := hook.ends(2) + hook.errors.String(); !strings.Contains(said, "session: 1.") || strings.Contains(said, "Confidential") {
		t.Fatalf("the hook said %q", said)
	}
	unnamed.staysAsleep()

	apptest.Must(t, os.RemoveAll(filepath.Join(api.folder, ".claude")))
	unnamed.fails(1, `Run "parley connect claude"`, "", "doctor")
	api.run("connect", "claude", "--undo", "-y")
	if !isEmpty() {
		t.Fatal("undoing left files behind")
	}
}
