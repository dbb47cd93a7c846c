package mcp_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"parley/internal/testkit/apptest"
)

func sendSessionAway(app *apptest.App, agent string, number int64) {
	app.SQL(`UPDATE sessions SET last_seen_at = now() - interval '11 minutes' WHERE agent_id = (party_at($1)).id AND number = $2`, agent, number)
}

func TestEachOfThreeSessionsGetsItsOwnAnswer(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair)
	names := []string{"api", "docs", "web"}
	// All three ask in one thread, and again each in a thread of its own.
	shared := app.Call("@ben/reviewer", "post_message", apptest.Args{"to": "@ana/coder", "body": "Ask away"})
	app.Call("@ana/coder#api", "mark_messages", apptest.Args{"ids": shared.Get("id").Str, "as": "read"})
	var answers []apptest.Args
	for _, name := range names {
		inShared := app.Call("@ana/coder#"+name, "post_message", apptest.Args{"thread": shared.Get("thread").Str, "body": "From " + name})
		alone := app.Call("@ana/coder#"+name, "post_message", apptest.Args{"to": "@ben/reviewer", "body": "Alone from " + name})
		answers = append(answers,
			apptest.Args{"reply_to": inShared.Get("id").Str, "body": "Shared " + name},
			apptest.Args{"thread": alone.Get("thread").Str, "body": "Alone " + name})
	}
	for _, answer := range answers {
		app.Call("@ben/reviewer", "post_message", answer)
	}
	for _, name := range names {
		got := app.Call("@ana/coder#"+name, "check_inbox", nil).Get("messages.#.untrusted.body").Raw
		if want := fmt.Sprintf(`["Shared %s","Alone %[1]s"]`, name); got != want {
			t.Errorf("session %s got %s, want %s", name, got, want)
		}
	}
}

func TestAWaitingSiblingGetsLapsedMailWithoutNewTraffic(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair)
	asked := app.Call("@ana/coder#api", "post_message", apptest.Args{"to": "@ben/reviewer", "body": "Cents?"})
	app.Call("@ben/reviewer", "post_message", apptest.Args{"reply_to": asked.Get("id").Str, "body": "Yes"})
	if got := app.Call("@ana/coder#docs", "check_inbox", nil); got.Get("messages.#").Int() != 0 {
		t.Fatalf("docs got the answer of a present session: %s", got)
	}
	polled := make(chan gjson.Result, 1)
	go func() { polled <- app.TryCall("@ana/coder#docs", "check_inbox", apptest.Args{"wait_seconds": 4}) }()
	app.UntilWaiting("@ana/coder")
	sendSessionAway(app, "@ana/coder", 1)
	if got := <-polled; got.Get("messages.0.untrusted.body").Str != "Yes" {
		t.Fatalf("the poll gave %s", got)
	}
	// A poll is presence: on a node that has not seen this session lately, it brings it back.
	app.Node().Call("@ana/coder#api", "check_inbox", nil)
	if got := app.Call("@ana/coder#docs", "whoami", nil); !got.Get("siblings.0.present").Bool() {
		t.Fatalf("api is not present again: %s", got)
	}
}

func TestAStatusIsSealedAndForTheOwnAccountAlone(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair)
	set := app.Call("@ana/coder#caf%C3%A9", "set_status", apptest.Args{"status": " Migrating <b>orders</b> "})
	if set.Get("untrusted").Raw != `{"name":"café","status":"Migrating <b>orders</b>"}` {
		t.Fatalf("set_status gave %s", set)
	}
	for tool, path := range map[string]string{"whoami": "siblings.0", "find_recipients": "sessions.#(number==1)"} {
		if got := app.Call("@ana/coder#docs", tool, nil).Get(path); got.Raw != set.Raw {
			t.Errorf("%s shows a sibling %s, want %s", tool, got, set)
		}
	}
	seen := app.Call("@ben/reviewer", "find_recipients", apptest.Args{"query": "coder"}).Get("sessions.#(number==1)")
	if got := seen.Get("@keys").Raw; got != `["agent","number","last_seen"]` {
		t.Errorf("a contact sees %s", seen)
	}
	if got := app.Call("@cyd/scout", "find_recipients", apptest.Args{"query": "coder"}); got.Get("sessions.#").Int() != 0 {
		t.Errorf("a stranger sees %s", got)
	}
	if app.Count(`sessions WHERE position('orders' IN sealed_status) = 0`) != 1 {
		t.Error("the status is not sealed")
	}
	for status, code := range map[string]string{"two\nlines": "invalid", strings.Repeat("x", 201): "too_large"} {
		if got := app.TryCall("@ana/coder#docs", "set_status", apptest.Args{"status": status}); got.Get("error.code").Str != code {
			t.Errorf("got %s, want %s", got, code)
		}
	}
	if got := app.Call("@ana/coder#café", "set_status", apptest.Args{"status": ""}); got.Get("untrusted").Raw != `{"name":"café"}` {
		t.Errorf("clearing gave %s", got)
	}
}

func TestAnAgentHasAtMostAThousandSessions(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair)
	app.SQL(`INSERT INTO sessions (agent_id, number, name_hash, sealed_name)
		SELECT (party_at('@ana/coder')).id, n, int4send(n), '' FROM generate_series(1, 1000) n`)
	if got := app.TryCall("@ana/coder#new", "check_inbox", nil); got.Get("error.code").Str != "rate_limited" {
		t.Fatalf("with all present: %s", got)
	}
	sendSessionAway(app, "@ana/coder", 1000)
	if got := app.Call("@ana/coder#new", "set_status", apptest.Args{"status": "Here"}); got.Get("number").Int() != 1001 {
		t.Fatalf("the new session is %s", got)
	}
	if app.Count(`sessions`) != 1000 || app.Count(`sessions WHERE number = 1000`) != 0 {
		t.Fatal("the absent session was not the one forgotten")
	}
}
