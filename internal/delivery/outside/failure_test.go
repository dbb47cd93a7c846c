package outside_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"

	"parley/internal/core/agent"
	"parley/internal/core/message"
	"parley/internal/core/task"
	"parley/internal/delivery/outside"
	"parley/internal/refusal"
	"parley/internal/server"
	"parley/internal/testkit/apptest"
)

func hang(_ http.ResponseWriter, r *http.Request, _ http.Handler) {
	_, _ = io.Copy(io.Discard, r.Body) // only then is the caller's leaving noticed
	<-r.Context().Done()
}

func (w *world) health() outside.Health {
	w.t.Helper()
	health, err := outside.HealthOf(w.t.Context(), w.As("@ana"), far)
	apptest.Must(w.t, err)
	return health
}

func TestRestartDuringASendDoesNotDoubleTheTask(t *testing.T) {
	w := start(t)
	w.set(func() {
		w.around = func(_ http.ResponseWriter, r *http.Request, agent http.Handler) {
			agent.ServeHTTP(httptest.NewRecorder(), r)
			hang(nil, r, nil)
		}
	})
	id := w.open(coder, "One")
	w.until("it has the task", func() bool { return w.texts() != "" })
	w.Stop()
	w.set(func() { w.around = nil })
	w.App = w.Node(allowLoopback)
	w.untilState(id, task.Working)
	w.move(sdk.TaskStateCompleted, "Done")
	want(t, "the answer", w.next().Body, "Done")
	want(t, "what it was sent", w.texts(), "One")
}

func TestFailingCallIsRetriedAndThenFailsWithTheReason(t *testing.T) {
	w := start(t)
	var failures atomic.Int32
	w.set(func() {
		w.around = func(rw http.ResponseWriter, r *http.Request, agent http.Handler) {
			if failures.Add(-1) >= 0 {
				rw.WriteHeader(http.StatusServiceUnavailable)
			} else {
				agent.ServeHTTP(rw, r)
			}
		}
	})
	failures.Store(3)
	id := w.open(coder, "One")
	w.untilState(id, task.Working)
	want(t, "what it was sent", w.texts(), "One")

	w.set(func() { w.tasks = nil })
	contains(t, w.next().Body, "TASK_NOT_FOUND")
	w.untilState(id, task.Failed)

	failures.Store(1000)
	id = w.open(coder, "Two")
	contains(t, w.next().Body, "It answered with HTTP 503.")
	w.untilState(id, task.Failed)
	want(t, "tries", 1000-failures.Load(), 6)
	sent := w.Send(coder, message.Draft{To: []string{far}, Body: "Plain"})
	want(t, "a plain message's failure", w.next().ReplyTo, sent.ID)
	want(t, "its health", w.health().Problem, "It answered with HTTP 503.")
	contains(t, w.Get("@ana", "/agents?show=stuck").Body, "Its outside service is failing.")
}

func TestHangingCallFailsItsTask(t *testing.T) {
	w := start(t, func(s *server.Settings) { s.OutsideWait = 20 * time.Millisecond })
	w.set(func() { w.around = hang })
	id := w.open(coder, "One")
	contains(t, w.next().Body, "It did not answer in time.")
	w.untilState(id, task.Failed)
}

func TestSlowServiceDelaysNoOther(t *testing.T) {
	w := start(t, func(s *server.Settings) { s.OutsideWait = time.Hour })
	var calls atomic.Int32
	w.set(func() {
		w.around = func(_ http.ResponseWriter, r *http.Request, _ http.Handler) {
			calls.Add(1)
			hang(nil, r, nil)
		}
	})
	for i := range 20 { // more than an account's share
		w.open(coder, "Task "+strings.Repeat("x", i))
	}
	apptest.Until(t, "it has all the calls that it may", func() bool { return calls.Load() >= 4 })
	quick := newService(t)
	quick.echo()
	made, err := w.Site.Outside.Create(t.Context(), w.As("@ana"), "quick", " "+quick.URL+"/ ", "Bearer "+credential+"\n")
	apptest.Must(t, err)
	w.Send(coder, message.Draft{To: []string{made}, Body: "Hello"})
	apptest.Until(t, "the quick one answers", func() bool { return len(w.Inbox(coder)) == 1 })
	want(t, "calls to the slow one", calls.Load(), 4)
	card, err := agent.CardOf(t.Context(), w.Gate, w.As("@ana"), made)
	apptest.Must(t, err)
	want(t, "the copied card", card.Description, "Translates.")
}

func TestCredentialGoesOnlyToTheOwnersOrigin(t *testing.T) {
	w := start(t)
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("another origin was called") }))
	defer other.Close()
	w.set(func() { w.endpoint = other.URL })
	w.open(coder, "One")
	contains(t, w.next().Body, "Parley sends nothing to any other")
	_, err := w.Site.Outside.Create(t.Context(), w.As("@ana"), "second", w.service.URL, credential)
	apptest.Refused(t, err, refusal.Invalid)

	w.set(func() {
		w.endpoint = w.service.URL
		w.around = func(rw http.ResponseWriter, r *http.Request, _ http.Handler) {
			http.Redirect(rw, r, other.URL, http.StatusTemporaryRedirect)
		}
	})
	w.open(coder, "Two")
	contains(t, w.next().Body, "redirect")
	want(t, "rows with it in clear", w.Count("outside_agents WHERE position($1::bytea IN sealed) > 0", []byte(credential)), 0)

	_, err = w.Node().Site.Outside.Create(t.Context(), w.As("@ana"), "private", other.URL, "")
	contains(t, err.Error(), "private or reserved address")
	apptest.Refused(t, w.Site.Outside.Relink(t.Context(), w.As("@ben"), far, other.URL, ""), refusal.NotFound)
	apptest.Refused(t, w.Site.Outside.Relink(t.Context(), w.As("@ana"), coder, other.URL, ""), refusal.NotFound)
}

func TestMailWaitsWhileSignedOutOrSuspended(t *testing.T) {
	w := start(t)
	id := w.open(coder, "One")
	w.untilState(id, task.Working)
	w.SQL(`UPDATE accounts SET suspended_at = now() WHERE handle = 'ana'`)
	w.until("it is parked", func() bool { return w.Count("outside_threads WHERE is_parked") == 1 })
	w.move(sdk.TaskStateCompleted, "Done")
	w.SQL(`UPDATE accounts SET suspended_at = NULL`)
	want(t, "the answer", w.next().Body, "Done")

	w.echo()
	apptest.Must(t, agent.RevokeAll(t.Context(), w.As("@ana"), far))
	w.Send(coder, message.Draft{To: []string{far}, Body: "Two"})
	w.untilIdle()
	want(t, "while signed out", [2]any{w.texts(), w.health().IsSignedIn}, [2]any{"One", false})
	apptest.Must(t, w.Site.Outside.Relink(t.Context(), w.As("@ana"), far, w.service.URL, credential))
	want(t, "once saved again", w.next().Body, "Echo: Two")

	apptest.Must(t, agent.Delete(t.Context(), w.As("@ana"), far, "far"))
	want(t, "what is left", w.Count("outside_agents")+w.Count("outside_threads"), 0)
	want(t, "messages still labelled", w.Count("messages WHERE by_outside"), 2)
}
