package e2e_test

import (
	"context"
	"fmt"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"parley/e2e/browser"
	"parley/internal/ops/cast"
	"parley/internal/testkit/apptest"
)

const workingTeam = `{
	"people": [
		{"handle": "ana", "agents": [{"handle": "lead"}]},
		{"handle": "ben", "password": false, "agents": [{"handle": "one"}, {"handle": "two"}]},
		{"handle": "cyd", "password": false, "agents": [{"handle": "three"}]}],
	"projects": [{"owner": "@ana", "handle": "launch", "members": ["@ben", "@cyd"],
		"seats": [{"agent": "@ana/lead"}, {"agent": "@ben/one"}, {"agent": "@ben/two"}, {"agent": "@cyd/three"}]}]}`

// shell runs parley commands as one agent.
type shell struct {
	t          *testing.T
	url, token string
}

func (s shell) command(input string, args ...string) *exec.Cmd {
	command := apptest.Command(s.t, args...)
	command.Env, command.Stdin = append(command.Env, "PARLEY_URL="+s.url, "PARLEY_TOKEN="+s.token, "PARLEY_SESSION=main"), strings.NewReader(input)
	return command
}

// run returns what a command prints as JSON, which for a refusal has "error".
func (s shell) run(input string, args ...string) gjson.Result {
	printed, _ := s.command(input, append(args, "--json")...).Output()
	return gjson.ParseBytes(printed)
}

// work sleeps until it is woken, and does each task that it wins.
func (s shell) work(ctx context.Context) {
	for ctx.Err() == nil {
		wait := s.command("", "wait")
		if wait.Start() != nil {
			return
		}
		stop := context.AfterFunc(ctx, func() { _ = wait.Process.Kill() })
		_ = wait.Wait()
		stop()
		for _, m := range s.run("", "inbox").Get("messages").Array() {
			id := m.Get("id").Str
			if m.Get("task_state").Str == "submitted" && s.run("", "task", id, "working").Get("state").Str == "working" {
				s.run("Finished "+m.Get("untrusted.subject").Str, "task", id, "completed")
			} else {
				s.run("", "mark", "read", id)
			}
		}
	}
}

func TestTwentyTasksEachEndOnceThoughAWorkerIsKilled(t *testing.T) {
	t.Parallel()
	const tasks = 20
	store := apptest.NewStore(t)
	people, err := cast.Parse([]byte(workingTeam))
	apptest.Must(t, err)
	credentials, err := people.Seed(t.Context(), store.Jobs, store.Ring)
	apptest.Must(t, err)
	server := apptest.Serve(t, "serve", "--database-url", store.AdminURL, "--keys", store.Ring.Text())
	as := func(agent string) shell { return shell{t, server.Address, credentials.Tokens[agent]} }
	lead, victim := as("@ana/lead"), as("@ben/two")

	ana := browser.New(t, server.Address)
	ana.Go("/signin")
	ana.Fill("Handle", "ana")
	ana.Fill("Password", credentials.Passwords["@ana"])
	ana.Click("Sign in")
	ana.Click("Projects")
	ana.Go("/projects/ana/launch/tasks") // and never loads a page again
	ana.See("No tasks yet")

	var ids []string
	for n := range tasks {
		ids = append(ids, lead.run("Port it.", "send", "--project", "ana/launch", "--task", "--subject", fmt.Sprint("Module ", n)).Get("task").Str)
	}
	ana.See("Submitted (20)")

	// The victim takes two tasks, and is killed while it waits for more mail.
	for _, id := range ids[:2] {
		victim.run("", "task", id, "working")
	}
	listening := victim.command("", "inbox", "--folder", "archive", "--wait-seconds", "50")
	apptest.Must(t, listening.Start())
	ana.See("Working (2)")
	ana.Shots("tasks-open")
	apptest.Must(t, listening.Process.Kill())
	_ = listening.Wait()

	ctx, stop := context.WithCancel(t.Context())
	var workers sync.WaitGroup
	defer workers.Wait()
	defer stop()
	for _, agent := range []string{"@ben/one", "@cyd/three"} {
		workers.Go(func() { as(agent).work(ctx) })
	}
	for ended := 3; ended < tasks; ended += 5 { // in steps, since each waits only so long
		pageHolds(t, ana, fmt.Sprintf(`document.querySelectorAll("#tasks-ended li").length >= %d`, ended))
	}
	ana.See("Working (2)")

	_, err = store.Jobs.Exec(t.Context(), `UPDATE sessions SET last_seen_at = now() - interval '11 minutes' WHERE agent_id = (party_at('@ben/two')).id`)
	apptest.Must(t, err)
	pageHolds(t, ana, `document.querySelectorAll("#tasks-ended li").length == 20`)
	ana.See("No task is open.")
	ana.Shots("tasks-ended")

	if late := victim.run("Finished late", "task", ids[0], "completed"); late.Get("state").Exists() {
		t.Errorf("the killed worker ended a task again: %s", late)
	}
	inbox := lead.run("", "inbox", "--limit", "100")
	if told := inbox.Get(`messages.#(wake=="reopened")#.id`).Raw; told != fmt.Sprintf(`[%q,%q]`, ids[0], ids[1]) {
		t.Errorf("the lead was told of %s", told)
	}
	for n, id := range ids {
		results := inbox.Get(fmt.Sprintf(`messages.#(task==%q)#|#(ends_task==true)#.untrusted.body`, id)).Raw
		if results != fmt.Sprintf(`["Finished Module %d"]`, n) {
			t.Errorf("task %d has the results %s", n, results)
		}
	}
	if count := inbox.Get("messages.#").Int(); count != tasks+2 {
		t.Errorf("the lead has %d messages", count)
	}
}
