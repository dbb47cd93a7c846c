package rest_test

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"parley/internal/api"
	"parley/internal/core/agent"
	"parley/internal/server"
	"parley/internal/testkit/apptest"
	"parley/internal/testkit/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

const coder, reviewer = "@ana/coder", "@ben/reviewer"

type args = apptest.Args

func expect(t *testing.T, got apptest.Response, status int, pathsAndValues ...string) gjson.Result {
	t.Helper()
	body := gjson.Parse(got.Body)
	isRight := got.Status == status && got.Header.Get("Content-Type") == "application/json"
	for pair := range slices.Chunk(pathsAndValues, 2) {
		isRight = isRight && body.Get(pair[0]).String() == pair[1]
	}
	if !isRight {
		t.Errorf("got %d: %.600s\nwant %d: %q", got.Status, got.Body, status, pathsAndValues)
	}
	return body
}

func TestEveryOperationGivesWhatItsToolGives(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair)
	used := map[string]bool{}
	change := func(voice string, operation *api.Operation, path string, arguments args, want ...string) gjson.Result {
		t.Helper()
		used[operation.Name] = true
		return expect(t, app.API(voice, operation.Method, path, arguments), 200, want...)
	}
	sent := change(coder, api.PostMessage.Operation, "/messages",
		args{"to": reviewer, "body": "A walrus", "task": true, "attachments": args{"name": "a.log", "text": "one\ntwo\n"}}, "recipients.0.outcome", "delivered")
	id, thread := sent.Get("id").Str, sent.Get("thread").Str
	file := app.Call(reviewer, "check_inbox", nil).Get("messages.0.untrusted.attachments.0.id").Str
	app.Call(reviewer, "whoami", nil)

	for _, read := range []struct {
		tool, path string
		args       args
	}{
		{"whoami", "/whoami", nil},
		{"find_recipients", "/recipients?query=ana", args{"query": "ana"}},
		{"check_inbox", "/inbox?limit=500&thread=" + thread, args{"thread": thread}},
		{"list_threads", "/threads", nil},
		{"read_thread", "/threads/" + id, args{"thread": thread}},
		{"search_messages", "/search?query=a+walrus", args{"query": "a walrus"}},
		{"read_attachment", "/attachments/" + file + "?find=two", args{"id": file, "find": "two"}},
	} {
		used[read.tool] = true
		if got, want := app.API(reviewer, http.MethodGet, read.path, nil), app.Call(reviewer, read.tool, read.args); got.Status != 200 || got.Body != want.Raw {
			t.Errorf("%s gave %d: %s\nand the tool %s", read.path, got.Status, got.Body, want)
		}
	}
	change(reviewer+"#ci", api.SetStatus.Operation, "/status", args{"status": "Busy"}, "untrusted.name", "ci", "untrusted.status", "Busy")
	change(reviewer, api.MarkMessages.Operation, "/marks?session=ci", args{"ids": id, "as": "read"}, "count", "1")
	change(reviewer, api.AskOwner.Operation, "/questions", args{"question": "May I?"}, "state", "waiting")
	change(reviewer, api.UpdateTask.Operation, "/tasks/"+id, args{"state": "completed"}, "state", "completed")
	expect(t, app.API(reviewer, http.MethodPost, "/tasks/"+id, args{"state": "working"}), 400, "error.code", "task_ended")

	document := expect(t, app.Do(http.MethodGet, "/api/v1/openapi.json", nil), 200, "openapi", "3.1.0", "servers.0.url", app.Address+"/api/v1")
	for _, operation := range api.Operations {
		described := document.Get("paths").Map()[operation.Path].Get(strings.ToLower(operation.Method))
		if !used[operation.Name] || described.Get("operationId").Str != operation.Name {
			t.Errorf("%s is not tried here, or is described as %s", operation.Name, described)
		}
	}
}

func TestRefusalsHaveRealStatuses(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair, func(s *server.Settings) { s.HourlySends = 2 })
	post := func(body string) apptest.Response { // as curl -d does
		return app.Do(http.MethodPost, "/api/v1/messages", strings.NewReader(body),
			"Authorization", "Bearer "+app.Tokens[coder], "Content-Type", "application/x-www-form-urlencoded")
	}
	for _, body := range []string{``, `null`, `[]`, `{`, `to=ben&body=x`, `{"to": "@ben", "body": "\ud800"}`, `{"to": "@ben", "body": "x", "cc": "@cyd"}`} {
		expect(t, post(body), 400, "error.code", "invalid")
	}
	expect(t, post(`{"to": "@nobody", "body": "x"}`), 400, "error.code", "unknown_recipient")
	expect(t, post(`{"to": "@cyd", "body": "x"}`), 403, "error.code", "no_grant")
	expect(t, post(`{"to": "@ben", "body": "`+strings.Repeat("x", 70_000)+`"}`), 413, "error.code", "too_large")
	id := expect(t, post("\uFEFF"+`{"to": "@ben/reviewer", "body": "x", "key": "k"}`), 200).Get("id").Str
	expect(t, post(`{"to": "@ben/reviewer", "body": "y", "key": "k"}`), 400, "error.code", "key_reused")
	expect(t, post(`{"to": "@ben/reviewer", "body": "y"}`), 200)
	limited := post(`{"to": "@ben/reviewer", "body": "z"}`)
	if expect(t, limited, 429, "error.code", "rate_limited"); limited.Header.Get("Retry-After") != "60" {
		t.Errorf("the limit came with %v", limited.Header)
	}

	for _, path := range []string{
		"/inbox?limit=many", "/inbox?limit=1&limit=2", "/inbox?nonsense=1", "/inbox?after=%zz", "/search?query=%ff", "/search", "/threads/" + id[:8],
		"/threads/" + id + "?thread=other", "/events?after=nonsense", "/events?session=" + url.QueryEscape("a\x00"),
	} {
		expect(t, app.API(coder, http.MethodGet, path, nil), 400, "error.code", "invalid")
	}
	expect(t, app.API(coder, http.MethodPost, "/tasks/"+id, args{"task": []int{1}, "state": "working"}), 400, "error.code", "invalid")
	expect(t, app.API("@cyd/scout", http.MethodGet, "/threads/"+id, nil), 404, "error.code", "not_found")
	expect(t, app.API(coder, http.MethodGet, "/nonsense", nil), 404, "error.code", "not_found")
	wrongMethod := app.API(coder, http.MethodGet, "/messages", nil)
	if expect(t, wrongMethod, 405, "error.code", "invalid"); wrongMethod.Header.Get("Allow") != "POST" {
		t.Errorf("the wrong method came with %v", wrongMethod.Header)
	}
}

func TestEveryRouteNeedsAnAgentsTokenAndItsScope(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair)
	id := app.Call(coder, "post_message", args{"to": reviewer, "body": "Count them", "task": true}).Get("id").Str
	app.Call(reviewer, "whoami", nil)
	app.SQL(`UPDATE credentials SET read_only = true`)
	for path, arguments := range map[string]args{
		"/messages": {"to": coder, "body": "x"}, "/marks": {"ids": id, "as": "read"}, "/questions": {"question": "?"}, "/tasks/" + id: {"state": "working"},
	} {
		expect(t, app.API(reviewer, http.MethodPost, path, arguments), 403, "error.code", "insufficient_scope")
	}
	expect(t, app.API(reviewer, http.MethodGet, "/inbox", nil), 200, "messages.0.id", id)

	app.SQL(`UPDATE credentials SET read_only = false`)
	apptest.Must(t, agent.RevokeAll(t.Context(), app.As("@ben"), reviewer))
	for path, item := range gjson.Get(app.Do(http.MethodGet, "/api/v1/openapi.json", nil).Body, "paths").Map() {
		for method := range item.Map() {
			for _, header := range [][]string{
				nil, {"Authorization", "Bearer " + app.Tokens[reviewer]}, {"Authorization", "Bearer " + app.Cookie("@ana")}, app.BrowserHeaders("@ana"),
			} {
				got := app.Do(strings.ToUpper(method), "/api/v1"+path, nil, header...)
				if expect(t, got, 401, "error.code", "unauthenticated"); got.Header.Get("WWW-Authenticate") == "" {
					t.Errorf("%s %s has no challenge", method, path)
				}
			}
		}
	}
}
