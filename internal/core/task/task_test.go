package task_test

import (
	"fmt"
	"testing"

	"github.com/google/uuid"

	"parley/internal/core/message"
	"parley/internal/core/task"
	"parley/internal/refusal"
	"parley/internal/testkit/apptest"
	"parley/internal/testkit/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

const (
	requester = "@ana/coder"
	worker    = "@ben/reviewer"
)

type args = apptest.Args

// job is a task that the requester has opened.
type job struct {
	*apptest.App
	t          *testing.T
	id, thread uuid.UUID
}

func open(t *testing.T, app *apptest.App) job {
	t.Helper()
	receipt := app.Call(requester, "post_message", args{"to": worker, "body": "Review the schema", "task": true})
	return job{app, t, uuid.MustParse(receipt.Get("task").Str), uuid.MustParse(receipt.Get("thread").Str)}
}

// move returns the task's state afterwards, or the code of the refusal.
func (j job) move(voice, state, body string) string {
	j.t.Helper()
	result := j.TryCall(voice, "update_task", args{"task": j.id, "state": state, "body": body})
	return result.Get("state").Str + result.Get("error.code").Str
}

func (j job) state() string {
	j.t.Helper()
	now, err := task.Get(j.t.Context(), j.As(requester), j.id)
	apptest.Must(j.t, err)
	return now.State
}

// unread lists the states shown on a voice's unread messages of this task.
func (j job) unread(voice string) string {
	j.t.Helper()
	return j.Call(voice, "check_inbox", nil).Get(fmt.Sprintf(`messages.#(task==%q)#.task_state`, j.id)).Raw
}

func want[T comparable](t *testing.T, what string, got, wanted T) {
	t.Helper()
	if got != wanted {
		t.Fatalf("%s: got %v, want %v", what, got, wanted)
	}
}

func TestTaskRunsFromSubmittedToCompleted(t *testing.T) {
	t.Parallel()
	j := open(t, apptest.Start(t, apptest.Pair))
	want(t, "the worker's inbox", j.unread(worker), `["submitted"]`)
	want(t, "working", j.move(worker, " Working", ""), task.Working)
	want(t, "the worker's inbox", j.unread(worker), `[]`)
	for _, voice := range []string{requester, worker} {
		want(t, "whoami", j.Call(voice, "whoami", nil).Get("tasks.#.state").Raw, `["working"]`)
	}
	want(t, "a question with no words", j.move(worker, task.InputRequired, ""), "invalid")
	want(t, "a question", j.move(worker, "input_required", "Which table?"), task.InputRequired)
	want(t, "the requester's inbox", j.unread(requester), `["input-required"]`)
	j.Call(requester, "post_message", args{"thread": j.thread, "body": "orders"})
	want(t, "after a plain answer", j.unread(worker), `["submitted"]`)
	want(t, "completed", j.move(worker, task.Completed, "It is fine."), task.Completed)
	want(t, "whoami", j.Call(worker, "whoami", nil).Get("tasks").Raw, `[]`)
	want(t, "reopening", j.move(worker, task.Working, ""), "task_ended")
	want(t, "canceling", j.move(requester, task.Canceled, "Never mind"), "task_ended")
	want(t, "messages", j.Count("messages"), 4)
}

func TestWhoMayMakeWhichChange(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair)
	for _, body := range []string{"", "A note"} {
		for _, state := range []string{task.Submitted, task.Working, task.Completed, task.Failed, task.Rejected, task.Canceled} {
			j := open(t, app)
			want(t, "an outsider", j.move("@cyd/scout", state, body), "not_found")
			allowed, other := worker, requester
			if state == task.Canceled {
				allowed, other = other, allowed
			}
			want(t, other+" to "+state, j.move(other, state, body), "invalid")
			want(t, allowed+" to "+state, j.move(allowed, state, body), map[bool]string{true: "invalid", false: state}[state == task.Submitted])
			if state != task.Submitted && state != task.Working {
				want(t, "what the other side is told", j.unread(other) != `[]`, true)
			}
		}
	}
	for _, owner := range []string{"@ana", "@ben"} {
		j := open(t, app)
		apptest.Refused(t, task.Cancel(t.Context(), app.As("@cyd"), j.id), refusal.NotFound)
		apptest.Must(t, task.Cancel(t.Context(), app.As(owner), j.id))
		want(t, "the requester's inbox", j.unread(requester), `["canceled"]`)
	}
	for _, to := range []args{{"to": "@ben"}, {"to": []string{worker, "@ana"}}, {"to": worker, "no_reply": true}} {
		to["body"], to["task"] = "Do it", true
		want(t, fmt.Sprint(to), app.TryCall(requester, "post_message", to).Get("error.code").Str, "invalid")
	}
}

func TestWorkingTaskStaysClaimedUntilReleased(t *testing.T) {
	t.Parallel()
	j := open(t, apptest.Start(t, apptest.Pair))
	want(t, "the first session", j.move(worker+"#api", task.Working, ""), task.Working)
	j.Call(requester, "post_message", args{"reply_to": j.id, "body": "Also the index"})
	j.grows("1 day")
	j.tend()
	want(t, "a sibling's inbox", j.unread(worker+"#docs"), `[]`)
	want(t, "a sibling's update", j.move(worker+"#docs", task.Completed, ""), "claimed")
	want(t, "a sibling's claim", j.TryCall(worker+"#docs", "mark_messages", args{"ids": j.id, "as": "claimed"}).Get("error.code").Str, "claimed")
	apptest.Refused(t, task.Release(t.Context(), j.As("@ana"), j.id), refusal.Invalid)
	apptest.Refused(t, task.Release(t.Context(), j.As(worker), j.id), refusal.Invalid)
	apptest.Must(t, task.Release(t.Context(), j.As("@ben"), j.id))
	want(t, "a sibling's inbox", j.unread(worker+"#docs"), `["submitted","submitted"]`)
	want(t, "a sibling's update", j.move(worker+"#docs", task.Working, ""), task.Working)
}

func TestCancelReachesTheSessionThatHasTheTask(t *testing.T) {
	t.Parallel()
	j := open(t, apptest.Start(t, apptest.Pair))
	j.move(worker+"#api", task.InputRequired, "Which table?")
	want(t, "canceling", j.move(requester, task.Canceled, ""), task.Canceled)
	want(t, "a sibling's inbox", j.unread(worker+"#docs"), `[]`)
	want(t, "its own inbox", j.unread(worker+"#api"), `["canceled"]`)
}

func TestHeldChangeTakesEffectOnApproval(t *testing.T) {
	t.Parallel()
	j := open(t, apptest.Start(t, apptest.Pair))
	j.SQL(`UPDATE grants SET review = true`)
	held := func(state string) uuid.UUID {
		result := j.Call(worker, "update_task", args{"task": j.id, "state": state, "body": state})
		want(t, "a held change", result.Get("state").Str+" "+result.Get("message.state").Str, "submitted held")
		return uuid.MustParse(result.Get("message.id").Str)
	}
	apptest.Must(t, message.Reject(t.Context(), j.As("@ben"), held(task.Failed), "Try again"))
	_, err := message.Approve(t.Context(), j.As("@ben"), held(task.Completed), message.Approval{})
	apptest.Must(t, err)
	want(t, "after approval", j.state(), task.Completed)

	j = open(t, j.App)
	want(t, "a held task, to its worker", j.move(worker, task.Working, ""), "not_found")
	apptest.Must(t, message.Reject(t.Context(), j.As("@ana"), j.id, "No"))
	want(t, "after rejection", j.state(), task.Rejected)
}

func TestTaskInRequestsIsHiddenFromItsWorker(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair)
	app.SQL(`UPDATE rules SET mode = 'ask'`)
	accepted, declined, canceled := open(t, app), open(t, app), open(t, app)
	want(t, "whoami", app.Call(worker, "whoami", nil).Get("tasks").Raw, `[]`)
	want(t, "an update", accepted.move(worker, task.Working, ""), "not_found")
	want(t, "canceling", canceled.move(requester, task.Canceled, ""), task.Canceled)
	want(t, "the worker's inbox", canceled.unread(worker), `[]`)
	apptest.Must(t, message.AnswerRequest(t.Context(), app.As("@ben"), declined.id, "decline", false))
	want(t, "after declining", declined.unread(requester), `["rejected"]`)
	apptest.Must(t, message.AnswerRequest(t.Context(), app.As("@ben"), accepted.id, "once", true))

	result := app.Call(worker, "update_task", args{"task": accepted.id, "state": task.Completed, "body": "Done"})
	want(t, "while the result is in requests", accepted.state(), task.Submitted)
	apptest.Must(t, message.AnswerRequest(t.Context(), app.As("@ana"), uuid.MustParse(result.Get("message.id").Str), "once", false))
	want(t, "once it is accepted", accepted.state(), task.Completed)
}
