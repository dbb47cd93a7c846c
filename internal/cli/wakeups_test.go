package cli_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"parley/internal/core/message"
	"parley/internal/testkit/apptest"
)

// backlogs are inboxes that one page does not hold.
var backlogs = map[string]func(*apptest.App){
	"25 messages": func(app *apptest.App) {
		for i := range 25 {
			toCoder(app, fmt.Sprint("Message ", i), false)
		}
	},
	"long messages first": func(app *apptest.App) {
		toCoder(app, strings.Repeat("long ", 12000), false)
		toCoder(app, strings.Repeat("longer ", 9000), false)
		toCoder(app, "Short", false)
	},
	"a page that wakes nobody first": func(app *apptest.App) {
		for i := range 21 {
			toCoder(app, fmt.Sprint("FYI ", i), true)
		}
		toCoder(app, "Question", false)
	},
}

// readsOnePage is a model that calls check_inbox once, and marks what it got.
func readsOnePage(app *apptest.App, args apptest.Args) {
	ids := app.Call("@ana/coder#api", "check_inbox", args).Get("messages.#.id").Value()
	app.Call("@ana/coder#api", "mark_messages", apptest.Args{"ids": ids, "as": "read"})
}

func TestMailThatDidNotFitAPageWakesAgain(t *testing.T) {
	t.Parallel()
	for name, fill := range backlogs {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			app := apptest.Start(t, apptest.Pair)
			api := tokenShell(t, app, "@ana/coder#api")
			drains := func(turn func()) {
				t.Helper()
				for fill(app); len(app.Inbox("@ana/coder#api")) > 0; {
					turn()
				}
				api.staysAsleep()
			}
			drains(func() {
				api.run("wait", "--timeout", "0")
				api.staysAsleep() // a script that reads nothing does not spin
				api.run("inbox", "--mark-read")
			})
			drains(func() {
				mustHold(t, api.start("{}", "hook", "opencode").ends(0), "new messages for this session")
				readsOnePage(app, apptest.Args{"limit": 9})
			})
		})
	}
}

func TestMailThatWasSeenAndLeftDoesNotWakeAgain(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair)
	api := tokenShell(t, app, "@ana/coder#api")
	toCoder(app, "Left for later", false)
	mark := func(m message.Receipt, as string) {
		app.Call("@ana/coder#api", "mark_messages", apptest.Args{"ids": m.ID, "as": as})
	}
	first := toCoder(app, "Handled", false)
	api.run("wait", "--timeout", "0")
	mark(first, "read")
	api.staysAsleep()

	second := toCoder(app, "Also handled", false)
	api.run("wait", "--timeout", "0")
	mark(second, "read")
	mark(first, "unread")
	api.staysAsleep()
}

func (j *job) interrupt() string {
	j.t.Helper()
	apptest.Must(j.t, j.Process.Signal(os.Interrupt))
	return j.ends(0)
}

func TestAJobThatFailsRunsAgain(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair)
	api := tokenShell(t, app, "@ana/coder#api")
	listen := func(script string) *job { return api.start("", "listen", "--retries", "1", "--", "sh", "-c", script) }
	toCoder(app, "Work", false)

	failing := listen(`echo "run $PARLEY_COUNT"; exit 7`)
	failing.prints("when parley listen is next started")
	if got := failing.interrupt(); got != "run 1\nrun 1\n" {
		t.Fatalf("the runs printed %q", got)
	}
	mustHold(t, failing.errors.String(), "exit status 7", "left 1 message unread. It runs again in 1s.")

	// The next start runs it again. So does the one after, if the listener is killed during the run.
	killed := listen(`echo started; until [ -e go ]; do sleep 0.02; done`)
	killed.prints("started")
	second := listen("echo twice")
	app.UntilWaiting("@ana/coder")
	if got := second.interrupt(); got != "" {
		t.Fatalf("a second listener repeated a job that is running: %q", got)
	}
	apptest.Must(t, killed.Process.Kill())
	apptest.Must(t, os.WriteFile(filepath.Join(api.folder, "go"), nil, 0o600))
	killed.ends(-1)
	denied := listen("true")
	denied.prints("left 1 message unread. If it should have read them")
	denied.interrupt()

	party := app.As("@ana/coder").Party
	apptest.Until(t, "nobody waits", func() bool { return app.Hub.Watching(party) == 0 })
	idle := listen("echo again")
	app.UntilWaiting("@ana/coder")
	if got := idle.interrupt(); got != "" {
		t.Fatalf("a job that succeeded ran again: %q", got)
	}
}

func TestListenRunsOnceForEachPage(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair)
	backlogs["25 messages"](app)
	self, err := os.Executable()
	apptest.Must(t, err)
	listener := tokenShell(t, app, "@ana/coder#api").start("", "listen", "--", "sh", "-c", `"$0" inbox --mark-read >/dev/null; echo "run $PARLEY_COUNT"`, self)
	app.UntilWaiting("@ana/coder")
	listener.prints("run 25\nrun 5\n")
	if listener.interrupt(); strings.Contains(listener.errors.String(), "unread") {
		t.Fatalf("nothing was left, but it said %q", &listener.errors)
	}
}

func answerBackend(app *apptest.App, question string) {
	asked := app.Call("@ana/coder#api", "post_message", apptest.Args{"to": "@ben/reviewer", "body": question, "session": "backend"})
	app.Call("@ben/reviewer", "post_message", apptest.Args{"reply_to": asked.Get("id").Str, "body": "Yes to " + question})
}

func TestWaitAndInboxFollowASessionThatTheModelNamed(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair)
	api := tokenShell(t, app, "@ana/coder#api")
	answerBackend(app, "cents")
	mustHold(t, api.run("wait", "--timeout", "0"), "1 new message for session backend\n")
	api.staysAsleep()

	// Mail for every session is one message, and not one for each name.
	toCoder(app, "For any", false)
	mustHold(t, api.run("wait", "--timeout", "0", "--json"), `{"count":1}`)
	api.staysAsleep()
	if listed := api.run("inbox", "--limit", "1"); strings.Contains(listed, "cents") {
		t.Errorf("one message was asked for: %s", listed)
	}
	mustHold(t, api.run("inbox", "--limit", "1", "--json"), `"more":true`)
	if listed := api.run("inbox", "--mark-read"); strings.Count(listed, "For any") != 1 || !strings.Contains(listed, "Yes to cents") {
		t.Errorf("the inbox is %s", listed)
	}
	mustHold(t, api.run("inbox"), "No messages.")

	waiting := api.start("", "wait", "--json")
	app.UntilWaiting("@ana/coder")
	answerBackend(app, "euros")
	mustHold(t, waiting.ends(0), `{"count":1,"other_sessions":{"backend":1}}`)
}

func TestWaitLetsGoOfANamedSessionWhoseMailIsLeft(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair)
	api := tokenShell(t, app, "@ana/coder#api")
	answerBackend(app, "cents")
	api.run("wait", "--timeout", "0")
	app.SQL(`UPDATE sessions SET used_under_at = used_under_at - interval '11 minutes', last_seen_at = last_seen_at - interval '11 minutes'`)
	app.SQL(`UPDATE copies SET position = position - 11 * 60e6 WHERE session IS NOT NULL AND unread`)
	if names := app.Call("@ana/coder#api", "whoami", apptest.Args{}).Get("session.untrusted.other_names"); names.Exists() {
		t.Errorf("%s would be kept present", names)
	}
	mustHold(t, api.run("wait", "--timeout", "0"), "1 new message\n")
}
