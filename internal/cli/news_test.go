package cli_test

import (
	"os"
	"strings"
	"testing"

	"parley/internal/core/message"
	"parley/internal/testkit/apptest"
)

func TestNewsWithNoMessageWakesAHookAndAListener(t *testing.T) {
	t.Parallel()
	self, err := os.Executable()
	apptest.Must(t, err)
	for reason, prepare := range apptest.News {
		t.Run(reason, func(t *testing.T) {
			t.Parallel()
			app := apptest.Start(t, apptest.Pair)
			about, tell := prepare(app)
			// Each shell is a machine with a cursor of its own.
			hook := tokenShell(t, app, "@ben/reviewer#api").start("{}", "hook", "opencode")
			listener := tokenShell(t, app, "@ben/reviewer#api").start("", "listen", "--", self, "inbox")
			party := app.As("@ben/reviewer").Party
			apptest.Until(t, "both wait", func() bool { return app.Hub.Watching(party) >= 2 })
			tell()
			mustHold(t, hook.ends(0), "new messages for this session: 1.")
			listener.prints("left 1 message unread")
			mustHold(t, listener.interrupt(), "Message "+about.String(), "Notice: ")
		})
	}
}

func TestEachRecipientThatDeclinesWakesTheSender(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair)
	scout := tokenShell(t, app, "@cyd/scout#api")
	sent := app.Send("@cyd/scout#api", message.Draft{To: []string{"@ana", "@ben"}, Body: "May I?", RequestAccess: true})
	_, err := message.Approve(t.Context(), app.As("@cyd"), sent.ID, message.Approval{Grant: "thread"})
	apptest.Must(t, err)
	for _, person := range []string{"@ana", "@ben"} {
		apptest.Must(t, message.AnswerRequest(t.Context(), app.As(person), sent.ID, "decline", false))
		scout.run("wait", "--timeout", "0")
		scout.run("inbox", "--mark-read")
	}
}

func TestListenRunsForASessionThatTheModelNamed(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair)
	self, err := os.Executable()
	apptest.Must(t, err)
	listener := tokenShell(t, app, "@ana/coder#api").start("", "listen", "--", "sh", "-c",
		`echo "run $PARLEY_SESSION"; until [ -e go ]; do sleep 0.02; done; [ "$PARLEY_SESSION" = deaf ] || "$0" inbox --mark-read`, self)
	toCoder(app, "Work", false)
	listener.prints("run api")
	ask := func(session string) string {
		return app.Call("@ana/coder#api", "post_message", apptest.Args{"to": "@ben/reviewer", "body": "In cents?", "session": session}).Get("id").Str
	}
	backend, deaf := ask("backend"), ask("deaf")
	apptest.Must(t, os.WriteFile(listener.Dir+"/go", nil, 0o600))
	app.Call("@ben/reviewer", "post_message", apptest.Args{"reply_to": backend, "body": "Yes, cents"})
	listener.prints("Yes, cents")

	// A session whose mail the command does not read is left to go away, so that its mail is freed.
	app.Call("@ben/reviewer", "post_message", apptest.Args{"reply_to": deaf, "body": "Unheard"})
	listener.prints("left 1 message unread")
	party := app.As("@ana/coder").Party
	apptest.Until(t, "two sessions wait", func() bool { return app.Hub.Watching(party) == 2 })
	if out := listener.interrupt(); strings.Count(out, "run ") != 3 || !strings.Contains(out, "run backend") {
		t.Fatalf("the runs printed %q", out)
	}
}
