package e2e_test

import (
	"bufio"
	"net/url"
	"os/exec"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"parley/internal/core/message"
	"parley/internal/testkit/apptest"
)

func TestLoginThenAskTheOwnerAndWake(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair)
	ana := signedIn(t, app, "@ana")
	home, folder := t.TempDir(), t.TempDir()
	parley := func(args ...string) *exec.Cmd {
		command := apptest.Command(t, args...)
		command.Dir, command.Env = folder, append(command.Env, "HOME="+home, "PARLEY_SESSION=api")
		return command
	}

	login := parley("login", app.Address, "--no-browser")
	printed, err := login.StdoutPipe()
	apptest.Must(t, err)
	apptest.Must(t, login.Start())
	lines := bufio.NewScanner(printed)
	for lines.Scan() && !strings.Contains(lines.Text(), app.Address) {
		t.Log(lines.Text())
	}
	link, err := url.Parse(strings.TrimSpace(lines.Text()))
	apptest.Must(t, err)
	ana.ExpectOrigin(strings.TrimSuffix(link.Query().Get("redirect_uri"), "/callback"))
	ana.Go(link.RequestURI())
	ana.See("Parley command line")
	ana.Select("Agent", "@ana/coder")
	ana.Click("Connect")
	ana.See("go back to the terminal")
	apptest.Must(t, login.Wait())

	ana.Go("/")
	app.Call("@ana/coder#api", "ask_owner", apptest.Args{
		"question": "The migration drops `orders.legacy_total`. Run it on **staging** now?",
		"choices":  []string{"Yes, run it", "No", "<b>Only</b> after a backup of the orders table has finished and been checked"},
	})
	wait := parley("wait")
	apptest.Must(t, wait.Start())
	ana.See("<b>Only</b> after")
	ana.Shots("question")
	ana.Click("Yes, run it")
	ana.NotSee("legacy_total")
	apptest.Must(t, wait.Wait())
	inbox, err := parley("inbox", "--json").Output()
	apptest.Must(t, err)
	if got := gjson.GetBytes(inbox, "messages.#.[label.relation,untrusted.body]").Raw; got != `[["owner","Yes, run it"]]` {
		t.Fatalf("the inbox has %s", inbox)
	}

	job := app.Send("@ben/reviewer", message.Draft{To: []string{"@ana/coder"}, Body: "Please update the docs"})
	app.Call("@ana/coder#docs", "mark_messages", apptest.Args{"ids": job.ID, "as": "claimed"})
	app.SQL(`UPDATE sessions SET last_seen_at = now() - interval '1 hour' WHERE number = 2`)
	ana.Go("/agents/coder")
	ana.See("Claimed a message from @ben/reviewer")
	app.Call("@ana/coder#api", "set_status", apptest.Args{"status": "Migrating <orders>"})
	ana.See("Migrating <orders>")
	if api, docs := ana.Text("#session-1"), ana.Text("#session-2"); !strings.Contains(api, "Present") || !strings.Contains(docs, "Away") {
		t.Fatalf("the sessions are shown as %q and %q", api, docs)
	}
	ana.Shots("sessions")
}
