package cli_test

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/uuid"
	"github.com/tidwall/gjson"

	"parley/internal/api"
	"parley/internal/core/message"
	"parley/internal/testkit/apptest"
)

func TestEveryToolHasACommand(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair)
	var called sync.Map
	ana := tokenShell(t, app, "@ana/coder#api").with("PARLEY_URL=" + proxyTo(t, app, func(r *http.Response) error {
		called.Store(r.Request.Header.Get("Mcp-Name"), true)
		return nil
	}))
	opened := app.Send("@ben/reviewer", message.Draft{To: []string{"@ana/coder"}, Body: "Review this", TaskState: message.Submitted})
	id := opened.ID.String()
	for _, c := range []struct{ tool, command, path, want string }{
		{"whoami", "whoami", "tasks.0.id", id},
		{"find_recipients", "who reviewer", "agents.0.address", "@ben/reviewer"},
		{"post_message", "send --to @ana", "state", "sent"},
		{"check_inbox", "inbox", "messages.0.id", id},
		{"list_threads", "threads --limit 1", "more", "true"},
		{"read_thread", "read " + opened.Thread.String(), "messages.0.id", id},
		{"search_messages", "search review", "messages.0.id", id},
		{"search_messages", "search --from ben/reviewer", "messages.#.id", `["` + id + `"]`},
		{"mark_messages", "mark read " + id, "changed.0", id},
		{"read_attachment", "read --attachment " + id, "", ""},
		{"set_status", "status in review", "untrusted.status", "in review"},
		{"ask_owner", "ask Ship it?", "state", "waiting"},
		{"update_task", "task " + id + " completed", "state", "completed"},
	} {
		out := ana.start("Input", append(strings.Fields(c.command), "--json")...).ends(0)
		if _, ok := called.Load(c.tool); !ok || gjson.Get(out, c.path).String() != c.want {
			t.Errorf("parley %s: called %s: %v, and printed %s", c.command, c.tool, ok, out)
		}
	}
	for _, tool := range api.Operations {
		if _, ok := called.Load(tool.Name); !ok {
			t.Errorf("no command calls %s", tool.Name)
		}
	}
}

func TestAShellFinishesATask(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair)
	ana, ben := tokenShell(t, app, "@ana/coder#api"), tokenShell(t, app, "@ben/reviewer#review")
	id := gjson.Get(ana.start("Review this", "send", "--to", "@ben/reviewer", "--task", "--subject", "Orders", "--json").ends(0), "task").Str
	mustHold(t, ben.run("whoami"), "@ben/reviewer, an AI agent for @ben, with 1 unread message.", "Task "+id+" is submitted", "  | review\n")
	mustHold(t, ben.run("threads"), "with 1 unread message", "Last from @ana/coder (AI agent for @ana, session 1, contact)", "  | Orders\n")
	mustHold(t, ben.run("who", "Ana"), "@ana/coder (contact): you may write")
	mustHold(t, ben.run("task", id, "Working"), "is working, from @ana/coder to @ben/reviewer (session 1)")
	mustHold(t, ben.run("threads", "--task-state", "open"), "working, with @ben/reviewer", "Opened by @ana/coder (AI agent for @ana, session 1, contact), last changed at")
	mustHold(t, ben.run("threads", "--task-state", "failed"), "No task is in that state.")
	ben.with("PARLEY_SESSION=other").fails(1, "(claimed)", "", "task", id, "working")
	ben.fails(1, "(invalid)", "", "task", id, "done")
	apptest.Must(t, os.WriteFile(filepath.Join(ben.folder, "test.log"), []byte("ok\n"), 0o600))
	mustHold(t, ben.start("Looks right", "task", id, "completed", "--attach", "test.log").ends(0), "is completed", "To @ana/coder: delivered.")
	mustHold(t, ana.run("wait", "--timeout", "0")+ana.run("inbox"), "1 new message", "completed", "  | Looks right\n", "  | test.log\n")
	ben.fails(1, "(task_ended)", "", "task", id, "failed")
}

func TestStatusMarkAndAsk(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair)
	ana := tokenShell(t, app, "@ana/coder#api")
	ana.run("status", "Fixing orders")
	mustHold(t, ana.run("status"), "  | Fixing orders\n")
	mustHold(t, ana.run("status", ""), "has no status")
	ana.fails(1, "not valid UTF-8", "", "status", "caf\xe9")

	first, second := toCoder(app, "One", false).ID.String(), toCoder(app, "Two", false).ID.String()
	mustHold(t, ana.run("mark", first, second, "Read"), "read: 2 changed")
	mustHold(t, ana.run("mark", "--as", "unread", first), "unread: 1 changed")
	ana.fails(2, "parley mark read|unread", "", "mark", first)

	question := []string{"ask", "Run it now?", "--choice", "Yes, on staging", "--choice", "No"}
	mustHold(t, ana.run(question...), "is waiting")
	thread := gjson.Get(ana.run("threads", "--json"), "threads.0.id").Str
	asking := ana.start("", append(question, "--wait-seconds", "50")...)
	app.UntilWaiting("@ana/coder")
	mustHold(t, app.Get("@ana", "/").Body, "Yes, on staging")
	app.Send("@ana", message.Draft{Thread: uuid.MustParse(thread), Body: "No"})
	mustHold(t, asking.ends(0), "From @ana (person, owner)", "  | No\n")
}

func TestCompletion(t *testing.T) {
	t.Parallel()
	for typed, want := range map[string][]string{
		"wh":                     {"who", "whoami"},
		"task ":                  nil,
		"task --json ID c":       {"completed", "canceled"},
		"task --key K ID w":      {"working"},
		"mark a":                 {"archive"},
		"mark ID --as c":         {"claimed"},
		"inbox --folder t":       {"trash"},
		"ask --ch":               {"--choice"},
		"completion z":           {"zsh"},
		"threads --limit 5 --pr": {"--project"},
	} {
		if got := strings.Fields(newShell(t).run(append([]string{"complete", "--"}, strings.Split(typed, " ")...)...)); !slices.Equal(got, want) {
			t.Errorf("%q completes to %q, want %q", typed, got, want)
		}
	}
}

func TestAShellPinsAPostAndFindsIt(t *testing.T) {
	t.Parallel()
	ana := tokenShell(t, apptest.Start(t, apptest.Pair), "@ana/coder#api")
	mustHold(t, ana.start("Ask @ana/codr", "send", "--project", "home").ends(0), "The mention of @ana/codr reaches nobody.", "Did you mean @ana/coder?")
	id := gjson.Get(ana.start("Totals are in cents", "send", "--project", "home", "--json").ends(0), "id").Str
	mustHold(t, ana.run("mark", "pinned", id), "1 changed")
	mustHold(t, ana.run("whoami"), "It has 1 pin: parley search --pinned")
	if found := gjson.Get(ana.run("search", "--pinned", "--json"), "messages.#.id").Raw; found != `["`+id+`"]` {
		t.Errorf("the pins are %s", found)
	}
}
