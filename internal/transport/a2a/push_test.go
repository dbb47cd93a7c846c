package a2a_test

import (
	"crypto/x509"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"parley/internal/server"
	"parley/internal/testkit/apptest"
)

// receiver takes push notifications, after failing as many as it is told to.
type receiver struct {
	*httptest.Server
	failures atomic.Int32
	heard    chan string
}

func newReceiver(t *testing.T) *receiver {
	r := &receiver{heard: make(chan string, 100)}
	r.Server = httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		if r.failures.Add(-1) >= 0 {
			w.WriteHeader(http.StatusServiceUnavailable)
		} else if request.Header.Get("A2A-Notification-Token") == "secret" {
			r.heard <- string(body)
		}
	}))
	t.Cleanup(r.Close)
	return r
}

func (r *receiver) trusted(s *server.Settings) {
	allowLoopback(s)
	s.OutboundRoots = x509.NewCertPool()
	s.OutboundRoots.AddCert(r.Certificate())
}

func (r *receiver) next(t *testing.T) string {
	t.Helper()
	select {
	case body := <-r.heard:
		return body
	case <-time.After(apptest.Patience):
		t.Fatal("no notification came")
		return ""
	}
}

func (r *receiver) pushed(params object) object {
	params["configuration"].(object)["taskPushNotificationConfig"] = object{"url": r.URL, "token": "secret"}
	return params
}

func (w world) untilOutboxIsEmpty() {
	apptest.Until(w.t, "the outbox is empty", func() bool { return w.Count("outbox") == 0 })
}

func TestPushesAreRetriedInOrderAndSentOnceAcrossNodes(t *testing.T) {
	t.Parallel()
	r := newReceiver(t)
	w := start(t, r.trusted)
	w.Node(r.trusted)
	r.failures.Store(1)
	id := w.send(r.pushed(saying("Review"))).Get("id").Str
	w.move(id, "working", "")
	w.move(id, "completed", "Private result")
	for _, state := range []string{"TASK_STATE_WORKING", "TASK_STATE_COMPLETED"} {
		has(t, gjson.Parse(r.next(t)).Get("statusUpdate"), "taskId", id, "status.state", state,
			"@keys", `["contextId","status","taskId"]`, "status.@keys", `["state","timestamp"]`)
	}
	w.untilOutboxIsEmpty()
	want(t, "further notifications", len(r.heard), 0)
}

func TestPushOutlivesItsNodeButNotItsConnection(t *testing.T) {
	t.Parallel()
	r := newReceiver(t)
	w := start(t, r.trusted)
	r.failures.Store(1 << 20)
	id := w.send(r.pushed(saying("Review"))).Get("id").Str
	w.move(id, "working", "")
	w.Stop()
	r.failures.Store(0)
	w.SQL(`UPDATE outbox SET due_at = now()`)
	w = world{w.Node(r.trusted), t}
	want(t, "after a restart", strings.Contains(r.next(t), "WORKING"), true)

	apptest.Must(t, w.As("@ana").DB.Call(t.Context(), nil, "revoke_connections($1, NULL)", caller))
	w.move(id, "completed", "")
	w.untilOutboxIsEmpty()
	want(t, "notifications after revocation", len(r.heard), 0)
}

func TestPushConfigurationsAreCheckedAndPrivate(t *testing.T) {
	t.Parallel()
	r := newReceiver(t)
	guarded := start(t)
	has(t, guarded.rpc(caller, "SendMessage", r.pushed(saying("Review"))), "error.code", "-32602")
	want(t, "messages after a private address", guarded.Count("messages"), 0)

	w := world{guarded.Node(r.trusted), t}
	id := w.send(saying("Review")).Get("id").Str
	create := func(name, token string) gjson.Result {
		return w.rpc(caller, "CreateTaskPushNotificationConfig", object{"taskId": id, "id": name, "url": r.URL, "token": token})
	}
	has(t, create("a", ""), "result.id", "a")
	has(t, create("a", "two\nlines"), "error.code", "-32602")
	for _, name := range []string{"a", "b", "c", "d", "e", "a"} {
		has(t, create(name, "secret"), "result.id", name)
	}
	has(t, create("f", "secret"), "error.data.0.metadata.code", "too_large")
	withSixth := saying("And the tests", "taskId", id)
	withSixth["configuration"] = object{"returnImmediately": true, "taskPushNotificationConfig": object{"id": "f", "url": r.URL, "token": "secret"}}
	has(t, w.rpc(caller, "SendMessage", withSixth), "error.data.0.metadata.code", "too_large")
	strict := world{w.Node(r.trusted, func(s *server.Settings) { s.HourlySends = 5 }), t}
	has(t, strict.rpc(caller, "SendMessage", r.pushed(saying("Another"))), "error.data.0.metadata.code", "rate_limited")
	want(t, "messages after both refusals", w.Count("messages"), 1)
	has(t, w.rpc(worker, "ListTaskPushNotificationConfigs", object{"taskId": id}), "result.configs.#", "0")
	w.rpc(worker, "DeleteTaskPushNotificationConfig", object{"taskId": id, "id": "a"})
	w.rpc(caller, "DeleteTaskPushNotificationConfig", object{"taskId": id, "id": "b"})
	has(t, w.rpc(caller, "GetTaskPushNotificationConfig", object{"taskId": id, "id": "a"}), "result.url", r.URL)
	has(t, w.rpc(caller, "ListTaskPushNotificationConfigs", object{"taskId": id}), "result.configs.#.id", `["a","c","d","e"]`)
}
