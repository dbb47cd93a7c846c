package a2a_test

import (
	"bytes"
	"encoding/json"
	"net/http"
	"testing"

	"github.com/google/uuid"
	"github.com/tidwall/gjson"

	"parley/internal/testkit/apptest"
	"parley/internal/testkit/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

const (
	caller   = "@ana/coder"
	worker   = "@ben/reviewer"
	endpoint = "/a2a/ben/reviewer"
)

type object = map[string]any

type world struct {
	*apptest.App
	t testing.TB
}

func start(t testing.TB, options ...apptest.Option) world {
	return world{apptest.Start(t, apptest.Pair, options...), t}
}

func (w world) post(agent, path string, body any, header ...string) apptest.Response {
	w.t.Helper()
	encoded, ok := body.([]byte)
	if !ok {
		encoded, _ = json.Marshal(body)
	}
	return w.Do(http.MethodPost, path, bytes.NewReader(encoded), append(header, "Authorization", "Bearer "+w.Tokens[agent], "Content-Type", "application/json")...)
}

func envelope(method string, params object) object {
	return object{"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
}

// rpc calls the worker's endpoint in A2A 1.0.
func (w world) rpc(agent, method string, params object) gjson.Result {
	w.t.Helper()
	return gjson.Parse(w.post(agent, endpoint, envelope(method, params), "A2A-Version", "1.0").Body)
}

// saying is the parameters of a send that does not block. more is further fields of the message, and their values.
func saying(text string, more ...any) object {
	m := object{"messageId": uuid.NewString(), "role": "ROLE_USER", "parts": []object{{"text": text}}}
	for i := 0; i < len(more); i += 2 {
		m[more[i].(string)] = more[i+1]
	}
	return object{"message": m, "configuration": object{"returnImmediately": true}}
}

// send returns the task that a send must result in.
func (w world) send(params object) gjson.Result {
	w.t.Helper()
	response := w.rpc(caller, "SendMessage", params)
	if !response.Get("result.task").Exists() {
		w.t.Fatal(response)
	}
	return response.Get("result.task")
}

func (w world) move(id, state, body string, files ...object) {
	w.t.Helper()
	w.Call(worker, "update_task", object{"task": id, "state": state, "body": body, "attachments": files})
}

// meanwhile starts a request that must wait, and returns once it does.
func (w world) meanwhile(request func() string) <-chan string {
	w.t.Helper()
	answered := make(chan string, 1)
	go func() {
		defer close(answered)
		answered <- request()
	}()
	w.UntilWaiting(caller)
	return answered
}

func want[T comparable](t testing.TB, what string, got, wanted T) {
	t.Helper()
	if got != wanted {
		t.Fatalf("%s: got %v, want %v", what, got, wanted)
	}
}

// has checks gjson paths, each followed by the text of its value.
func has(t testing.TB, result gjson.Result, pairs ...string) {
	t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		if got := result.Get(pairs[i]).String(); got != pairs[i+1] {
			t.Fatalf("%s is %q and not %q in %.3000s", pairs[i], got, pairs[i+1], result.Raw)
		}
	}
}
