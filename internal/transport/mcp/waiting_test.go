package mcp_test

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"parley/internal/auth/caller"
	"parley/internal/core/agent"
	"parley/internal/core/message"
	"parley/internal/db"
	"parley/internal/testkit/apptest"
)

func draftWithFile(to string) message.Draft {
	return message.Draft{To: []string{to}, Body: "walrus", Uploads: []message.Upload{{Name: "notes", Data: []byte("walrus")}}}
}

// longPoll starts the reviewer waiting, and returns how to get the response. A waiter looks again
// unasked as its poll ends, so one that takes long was not woken.
func longPoll(t *testing.T, node *apptest.App) func() apptest.Response {
	t.Helper()
	responses := make(chan apptest.Response, 1)
	go func() { responses <- node.CallWith(node.Tokens[reviewer], "check_inbox", args{"wait_seconds": 50}) }()
	node.UntilWaiting(reviewer)
	return func() (response apptest.Response) {
		t.Helper()
		select {
		case response = <-responses:
		case <-time.After(20 * time.Second):
			t.Error("the long poll was not woken")
			response = <-responses
		}
		return response
	}
}

func TestMailWakesALongPollOnAnyNode(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair)
	for _, node := range []*apptest.App{app, app.Node()} {
		response := longPoll(t, node)
		id := app.Call(coder, "post_message", args{"to": reviewer, "body": "Wake up"}).Get("id").Str
		expect(t, gjson.Parse(response().Body), "result.structuredContent.messages.0.id", id)
		app.Call(reviewer, "mark_messages", args{"ids": id, "as": "read"})
	}
}

func TestMailThatNeedsNoReplyWakesNobody(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair)
	party := app.As(reviewer).Party
	// A pool of its own shows exactly whom each send wakes.
	pool, err := db.Open(t.Context(), app.Store.ServingURL, db.Limits{HourlySends: 2, StorageQuota: 1 << 20})
	apptest.Must(t, err)
	defer pool.Close()
	ben, err := caller.NewGate(pool, app.Store.Ring, app.Gate.Limits).Person(t.Context(), app.Cookie("@ben"))
	apptest.Must(t, err)
	for _, noReply := range []bool{true, false} {
		woken := false
		pool.OnChange = func(ids []int64) { woken = woken || slices.Contains(ids, party) }
		_, err := app.Relay.Send(t.Context(), ben, message.Draft{To: []string{reviewer}, Body: "Deployed", NoReply: noReply})
		if apptest.Must(t, err); woken == noReply {
			t.Errorf("with no_reply %v, woken is %v", noReply, woken)
		}
	}
	expect(t, app.Call(reviewer, "check_inbox", nil), "messages.#", "2", "messages.0.no_reply", "true")
}

func TestRevokingOrSuspendingEndsALongPoll(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(app *apptest.App) error{
		"revoked": func(app *apptest.App) error { return agent.RevokeAll(t.Context(), app.As("@ben"), reviewer) },
		"suspended": func(app *apptest.App) error {
			return app.As("@ana").DB.Call(t.Context(), nil, "set_suspended('@ben', true)")
		},
	} {
		app := apptest.Start(t, apptest.Pair)
		other := app.Node()
		responses := []func() apptest.Response{longPoll(t, app), longPoll(t, other)}
		apptest.Must(t, end(app))
		for _, got := range []apptest.Response{
			responses[0](), responses[1](), other.RPC(app.Tokens[reviewer], []byte(listTools)),
			other.CallWith(app.Tokens[reviewer], "post_message", args{"to": coder, "body": "Still here"}),
			other.CallWith(app.Tokens[reviewer], "whoami", args{"unknown": 1}),
		} {
			// A challenge makes a harness give up its sign-in, which a suspended agent will need again.
			answer := fmt.Sprint(got.Status, " ", gjson.Get(got.Body, "error.code"), " ", got.Header.Get("WWW-Authenticate") != "")
			if answer != map[string]string{"revoked": "401 unauthenticated true", "suspended": "403 suspended false"}[name] {
				t.Errorf("once %s, got %d: %s", name, got.Status, got.Body)
			}
		}
		app.Call(coder, "whoami", nil)
	}
}

func TestALongPollEndsWhenItsClientLeavesOrTheNodeStops(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair)
	ctx, leave := context.WithCancel(t.Context())
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, app.Address+"/mcp", strings.NewReader(
		`{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "check_inbox", "arguments": {"wait_seconds": 50}}}`))
	apptest.Must(t, err)
	request.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	go func() {
		if response, err := withToken(app.Tokens[reviewer]).RoundTrip(request); err == nil {
			_ = response.Body.Close()
		}
	}()
	app.UntilWaiting(reviewer)
	leave()
	party, left := app.As(reviewer).Party, time.Now()
	apptest.Until(t, "the waiter is gone", func() bool { return app.Hub.Watching(party) == 0 })
	if time.Since(left) > 40*time.Second {
		t.Error("the waiter stayed until its own deadline")
	}

	response := longPoll(t, app)
	app.Stop()
	expect(t, gjson.Parse(response().Body), "result.structuredContent.messages.#", "0")
}
