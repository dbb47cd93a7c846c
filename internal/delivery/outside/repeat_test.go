package outside_test

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"

	"parley/internal/core/task"
)

// failNextSend has fail deal with the next message in the agent's place.
func (w *world) failNextSend(fail func(http.ResponseWriter, *http.Request, http.Handler)) {
	var hasFailed atomic.Bool
	w.set(func() {
		w.around = func(rw http.ResponseWriter, r *http.Request, agent http.Handler) {
			body, _ := io.ReadAll(r.Body)
			r.Body = io.NopCloser(bytes.NewReader(body))
			if bytes.Contains(body, []byte(`"SendMessage"`)) && !hasFailed.Swap(true) {
				fail(rw, r, agent)
			} else {
				agent.ServeHTTP(rw, r)
			}
		}
	})
}

func loseRequest(http.ResponseWriter, *http.Request, http.Handler) { panic(http.ErrAbortHandler) }

func loseAnswer(_ http.ResponseWriter, r *http.Request, agent http.Handler) {
	agent.ServeHTTP(httptest.NewRecorder(), r)
	panic(http.ErrAbortHandler)
}

func proxyGivesUp(rw http.ResponseWriter, r *http.Request, agent http.Handler) {
	agent.ServeHTTP(httptest.NewRecorder(), r)
	rw.WriteHeader(http.StatusGatewayTimeout)
}

func turnAway(rw http.ResponseWriter, _ *http.Request, _ http.Handler) {
	rw.WriteHeader(http.StatusServiceUnavailable)
}

func TestARetryNeverGivesAServiceTheSameWorkTwice(t *testing.T) {
	lists := func(*service) {}
	listsNothing := func(s *service) { s.listsNothing = true }
	keepsNoHistory := func(s *service) { s.keepsNoHistory = true }
	for name, c := range map[string]struct {
		kind  func(*service)
		fail  func(http.ResponseWriter, *http.Request, http.Handler)
		state string
	}{
		"it lists the task":                  {lists, loseAnswer, task.Working},
		"its list shows that it has no task": {lists, loseRequest, task.Working},
		"it said that it did not take it":    {listsNothing, turnAway, task.Working},
		"it lists nothing":                   {listsNothing, loseAnswer, task.Failed},
		"a proxy gave up on it":              {listsNothing, proxyGivesUp, task.Failed},
		"its list has no messages":           {keepsNoHistory, loseAnswer, task.Failed},
	} {
		t.Run(name, func(t *testing.T) {
			w := start(t)
			w.set(func() { c.kind(w.service) })
			w.failNextSend(c.fail)
			id := w.open(coder, "One")
			w.until("the task moves", func() bool { return w.Count("tasks WHERE id = $1 AND state <> 'submitted'", id) == 1 })
			want(t, "what it was sent", w.texts(), "One")
			want(t, "tasks that are "+c.state, w.Count("tasks WHERE state = $1", c.state), 1)
			if c.state == task.Failed {
				contains(t, w.next().Body, "may have reached")
			}
		})
	}
}

func TestAServiceThatAnswersWithoutTasksIsNotAskedTwice(t *testing.T) {
	w := start(t)
	w.echo()
	w.open(coder, "One")
	want(t, "the answer", w.next().Body, "Echo: One")
	w.failNextSend(loseAnswer)
	w.open(coder, "Two")
	contains(t, w.next().Body, "may have reached")
	want(t, "what it was sent", w.texts(), "One|Two")
}

func TestAnAnswerToAQuestionIsNotGivenTwice(t *testing.T) {
	w := start(t)
	w.set(func() { w.keepsNoHistory = true })
	w.untilState(w.open(coder, "One"), task.Working)
	w.move(sdk.TaskStateInputRequired, "Which?")
	question := w.next()
	w.failNextSend(func(rw http.ResponseWriter, r *http.Request, agent http.Handler) {
		agent.ServeHTTP(httptest.NewRecorder(), r)
		w.move(sdk.TaskStateCompleted, "Done")
		loseRequest(rw, r, agent)
	})
	w.Call(coder, "post_message", map[string]any{"reply_to": question.ID, "body": "That one"})
	want(t, "the result", w.next().Body, "Done")
	want(t, "what it was sent", w.texts(), "One|That one")
}
