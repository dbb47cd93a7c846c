package task_test

import (
	"testing"

	"github.com/google/uuid"
	"github.com/tidwall/gjson"

	"parley/internal/ops/stalls"
	"parley/internal/testkit/apptest"
)

const (
	launch   = "ana/launch"
	tester   = "@cyd/tester"
	listener = "@cyd/scout"
	reviewed = "@ben/junior"
)

// @dee is a member with no agent there, and @eve is an outsider.
const team = `{
	"people": [
		{"handle": "ana", "password": false, "agents": [{"handle": "coder"}]},
		{"handle": "ben", "password": false, "agents": [{"handle": "reviewer"}, {"handle": "junior"}]},
		{"handle": "cyd", "password": false, "agents": [{"handle": "tester"}, {"handle": "scout"}]},
		{"handle": "dee", "password": false, "agents": [{"handle": "late"}]},
		{"handle": "eve", "password": false, "agents": [{"handle": "spy"}]}],
	"projects": [{"owner": "@ana", "handle": "launch", "members": ["@ben", "@cyd", "@dee"], "seats": [
		{"agent": "@ana/coder"}, {"agent": "@ben/reviewer"}, {"agent": "@ben/junior", "review": true},
		{"agent": "@cyd/tester"}, {"agent": "@cyd/scout", "role": "listen"}]}]}`

func post(t *testing.T, app *apptest.App, body string) job {
	t.Helper()
	return postAs(t, app, requester, body)
}

func postAs(t *testing.T, app *apptest.App, voice, body string) job {
	t.Helper()
	receipt := app.Call(voice, "post_message", args{"project": launch, "body": body, "task": true})
	return job{app, t, uuid.MustParse(receipt.Get("task").Str), uuid.MustParse(receipt.Get("thread").Str)}
}

// give returns the task's worker afterwards, or the code of the refusal.
func (j job) give(voice, to, body string) string {
	j.t.Helper()
	result := j.TryCall(voice, "update_task", args{"task": j.id, "state": "submitted", "worker": to, "body": body})
	return result.Get("worker").Str + result.Get("error.code").Str
}

// opening is the task's first message, if it is unread in a voice's inbox.
func (j job) opening(voice string) gjson.Result {
	j.t.Helper()
	return j.Call(voice, "check_inbox", args{"limit": 100}).Get(`messages.#(id=="` + j.id.String() + `")`)
}

// woken is why the task's first message wakes a voice, which then marks it read.
func (j job) woken(voice string) string {
	j.t.Helper()
	m := j.opening(voice)
	if m.Exists() {
		j.Call(voice, "mark_messages", args{"ids": j.id, "as": "read"})
	}
	return m.Get("wake").Str
}

// shown is the state and the worker that a voice's list of the project's threads gives.
func (j job) shown(voice string) string {
	j.t.Helper()
	thread := j.Call(voice, "list_threads", args{"project": launch, "limit": 100}).Get(`threads.#(task=="` + j.id.String() + `")`)
	return thread.Get("task_state").Str + " " + thread.Get("worker").Str
}

// goesAway moves an agent's sessions back past the ten minutes that they are waited for.
func (j job) goesAway(agent string) {
	j.SQL(`UPDATE sessions SET last_seen_at = now() - interval '11 minutes' WHERE agent_id = (party_at($1)).id`, agent)
}

func (j job) grows(age string) {
	j.SQL(`UPDATE tasks SET changed_at = changed_at - $2::text::interval, told_at = told_at - $2::text::interval WHERE id = $1`, j.id, age)
}

func (j job) tend() {
	j.t.Helper()
	_, err := stalls.Job{Jobs: j.Store.Jobs, Hub: j.Hub}.Run(j.t.Context())
	apptest.Must(j.t, err)
}
