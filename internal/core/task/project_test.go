package task_test

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/uuid"

	"parley/internal/core/contact"
	"parley/internal/core/message"
	"parley/internal/core/task"
	"parley/internal/refusal"
	"parley/internal/testkit/apptest"
)

func TestProjectTaskIsOpenToEverySpeakingSeatAndOneClaimWins(t *testing.T) {
	t.Parallel()
	j := post(t, apptest.Start(t, team), "Upgrade @types/node, and tell @ben")
	for voice, wake := range map[string]string{worker: "message", tester: "message", reviewed: "message", listener: "", requester: ""} {
		want(t, voice+" is woken", j.opening(voice).Get("wake").Str, wake)
	}
	want(t, "before a claim", j.shown(listener), "submitted ")
	want(t, "a listener's claim", j.move(listener, task.Working, ""), "listen_only")
	want(t, "an outsider's claim", j.move("@eve/spy", task.Working, ""), "not_found")
	want(t, "rejecting it for all", j.move(tester, task.Rejected, ""), "invalid")

	voices := []string{worker + "#a", worker + "#b", tester + "#a", tester + "#b", reviewed + "#a"}
	results := make([]string, len(voices))
	var racing sync.WaitGroup
	for i, voice := range voices {
		racing.Go(func() { results[i] = j.move(voice, task.Working, map[bool]string{true: "Mine"}[i%2 == 0]) })
	}
	racing.Wait()
	want(t, "the race", strings.Join(slices.Sorted(slices.Values(results)), " "), "claimed claimed claimed claimed working")
	winner := voices[slices.Index(results, task.Working)]
	agent, _, _ := strings.Cut(winner, "#")
	loser := map[bool]string{true: worker, false: tester}[agent == tester]
	want(t, "what every member sees", j.shown(listener), "working "+agent)
	want(t, "a loser's copy", j.opening(loser).Get("[worker,wake]").Raw, `["`+agent+`"]`)
	want(t, "a loser's result", j.move(loser, task.Completed, "Done"), "claimed")
	want(t, "the result", j.move(winner, task.Completed, ""), task.Completed)
	want(t, "a loser's ending", j.move(loser, task.Completed, ""), "task_ended")
	want(t, "the requester hears", j.woken(requester), "task")
}

func TestProjectTaskGoesToTheOneAgentThatItMentions(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, team)
	j := post(t, app, "@Ben/Reviewer, check what `@cyd/tester` found")
	want(t, "its worker", j.shown(tester), "submitted "+worker)
	want(t, "another seat's inbox", j.opening(tester).Exists(), false)
	want(t, "another seat's claim", j.move(tester, task.Working, ""), "invalid")
	want(t, "its claim", j.move(worker+"#api", task.Working, ""), task.Working)

	// The worker has not posted, yet what anyone says there reaches the session that works.
	app.Send("@dee", message.Draft{Thread: j.thread, Body: "Use the other branch"})
	want(t, "that session's inbox", len(app.Inbox(worker+"#api")), 1)
	want(t, "a sibling's inbox", len(app.Inbox(worker+"#docs")), 0)
	want(t, "a question", j.move(worker+"#api", task.InputRequired, "Which?"), task.InputRequired)
	app.Call(requester, "post_message", args{"thread": j.thread, "body": "main"})
	want(t, "after the answer", j.shown(tester), "submitted "+worker)
	want(t, "the result", j.move(worker+"#api", task.Completed, "It is fine"), task.Completed)
	app.Call(worker+"#api", "post_message", args{"thread": j.thread, "body": "One more thing"})
	want(t, "the message that ended it", app.Call(tester, "read_thread", args{"thread": j.thread}).Get("messages.#(ends_task==true)#.untrusted.body").Raw, `["It is fine"]`)
	for path, text := range map[string]string{"/threads/" + j.thread.String(): "Ends the task: Completed", "/projects/" + launch: "Task: Completed", "/tasks": "It is fine"} {
		want(t, path+" says "+text, strings.Contains(app.Get("@dee", path).Body, text), true)
	}

	before := app.Count("messages")
	for _, body := range []string{"@ben/reviewer and @cyd/tester", listener, "@ben/reviwer", "@dee/late"} {
		want(t, body, app.TryCall(requester, "post_message", args{"project": launch, "body": body, "task": true}).Get("error.code").Str, "invalid")
	}
	want(t, "a listener's task", app.TryCall(listener, "post_message", args{"project": launch, "body": "Do it", "task": true}).Get("error.code").Str, "listen_only")
	want(t, "messages", app.Count("messages"), before)
}

func TestRequesterOrAnOwnerReassignsAProjectTask(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, team)
	j := post(t, app, "Fix the build")
	j.move(worker, task.Working, "It is the linker")
	want(t, "by another seat", j.give(tester, tester, ""), "invalid")
	want(t, "by its worker", j.give(worker, tester, ""), "invalid")
	for _, to := range []string{listener, "@eve/spy", "@nobody/here", "@ben", tester + "#a"} {
		want(t, "to "+to, j.give(requester, to, ""), "invalid")
	}
	want(t, "a worker with another state", app.TryCall(requester, "update_task", args{"task": j.id, "state": "canceled", "worker": tester}).Get("error.code").Str, "invalid")
	apptest.Refused(t, task.Reassign(t.Context(), app.As("@dee"), j.id, tester), refusal.Invalid)
	apptest.Refused(t, task.Cancel(t.Context(), app.As("@dee"), j.id), refusal.Invalid)
	apptest.Refused(t, task.Reassign(t.Context(), app.As("@eve"), j.id, tester), refusal.NotFound)
	for person, offered := range map[string]bool{"@ana": true, "@ben": true, "@cyd": false} {
		want(t, person+" is offered it", strings.Contains(app.Get(person, "/threads/"+j.thread.String()).Body, "Reassign task"), offered)
	}

	want(t, "by its requester", j.give(requester, " CYD/Tester ", "Take over"), tester)
	want(t, "the new worker's inbox", app.Call(tester, "check_inbox", nil).Get("messages.#.[wake,untrusted.body]").Raw, `[["offered","Fix the build"],["message","Take over"]]`)
	want(t, "its history", app.Call(tester, "read_thread", args{"thread": j.id}).Get("messages.1.untrusted.body").Str, "It is the linker")
	want(t, "the old worker hears", j.woken(worker), "reassigned")
	want(t, "the old worker's result", j.move(worker, task.Completed, "Done"), "claimed")

	form := app.Post("@cyd", "/tasks/"+j.id.String()+"/reassign", url.Values{"worker": {""}})
	want(t, "by its worker's owner", form.Status, http.StatusNoContent)
	want(t, "open to all again", j.shown(requester)+j.woken(worker)+" "+j.woken(tester), "submitted offered reassigned")
	j.move(worker, task.Working, "")
	want(t, "handed back by its worker", j.give(worker, "", "")+j.woken(tester)+j.woken(worker), "offered")

	app.SQL(`UPDATE threads SET paused = true`)
	want(t, "in a paused thread", j.give(requester, tester, ""), "paused")
	app.SQL(`UPDATE threads SET paused = false`)
	app.SQL(`SELECT add_attempts('task hand-overs ' || $1::uuid, 30)`, j.id)
	want(t, "again and again", j.give(requester, tester, ""), "over_budget")
	apptest.Must(t, task.Reassign(t.Context(), app.As("@ana"), j.id, tester))
}

func TestDirectTaskIsNeverReassigned(t *testing.T) {
	t.Parallel()
	j := open(t, apptest.Start(t, apptest.Pair))
	for _, body := range []string{"", "Take over"} {
		want(t, "with the body "+body, j.give(requester, "@cyd/scout", body), "invalid")
	}
}

func TestReviewAppliesToProjectTasks(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, team)
	approve := func(id uuid.UUID, edit *message.Edit) {
		t.Helper()
		_, err := message.Approve(t.Context(), app.As("@ben"), id, message.Approval{Edit: edit})
		apptest.Must(t, err)
	}
	j := postAs(t, app, reviewed, "Write the tests")
	j.grows("11 minutes")
	j.tend()
	want(t, "a held task", j.shown(tester)+j.woken(tester)+j.move(tester, task.Working, ""), " not_found")
	want(t, "its thread", app.Call(tester, "list_threads", nil).Get("threads.#").Int(), 0)
	want(t, "reassigning it", j.give(reviewed, tester, ""), "invalid")
	approve(j.id, nil)
	want(t, "once approved", j.woken(tester)+" "+j.woken(worker), "message message")
	j = postAs(t, app, reviewed, "@ben/reviewer, write the docs")
	approve(j.id, &message.Edit{Body: "@cyd/tester, write the docs"})
	want(t, "once edited", j.shown(tester)+" "+j.woken(tester)+j.woken(worker), "submitted "+tester+" message")

	held := func(j job) uuid.UUID {
		return uuid.MustParse(app.Call(reviewed, "update_task", args{"task": j.id, "state": task.Completed, "body": "Done"}).Get("message.id").Str)
	}
	j = post(t, app, "Tidy up")
	result := held(j)
	j.goesAway(reviewed)
	j.tend()
	want(t, "while its result is held", j.shown(tester)+" "+j.move(tester, task.Working, ""), "working "+reviewed+" claimed")
	approve(result, nil)
	want(t, "once that is approved", j.state(), task.Completed)

	j = post(t, app, "Tidy more")
	result = held(j)
	j.give(requester, tester, "")
	approve(result, nil)
	want(t, "a result that is approved too late", j.shown(tester), "submitted "+tester)
}

func TestReviewAppliesToReassigning(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, team)
	approve := func(id uuid.UUID) {
		t.Helper()
		_, err := message.Approve(t.Context(), app.As("@ben"), id, message.Approval{})
		apptest.Must(t, err)
	}
	note := func(j job, to string) uuid.UUID {
		return uuid.MustParse(app.Call(reviewed, "update_task", args{"task": j.id, "state": task.Submitted, "worker": to, "body": "Yours"}).Get("message.id").Str)
	}
	cardSays := func(text string) bool { return strings.Contains(app.Get("@ben", "/").Body, text) }

	j := postAs(t, app, reviewed, "@ben/reviewer, drop the old tables")
	approve(j.id)
	want(t, "giving it to another with no note", j.give(reviewed, tester, ""), "invalid")
	want(t, "offering it to all with no note", j.give(reviewed, "", ""), "invalid")
	want(t, "who is woken", j.woken(tester), "")
	held := note(j, tester)
	want(t, "the card names the new worker", cardSays("Reassigns its task to "+tester), true)
	approve(held)
	want(t, "once the note is approved", j.shown(listener), "submitted "+tester)

	j = post(t, app, "Tidy up")
	j.move(reviewed, task.Working, "")
	want(t, "handing back a task for all", j.give(reviewed, "", "")+j.shown(listener), "submitted ")
	j.move(reviewed, task.Working, "")
	held = note(j, "")
	want(t, "the card says that it goes to all", cardSays("Offers its task to every speaking seat"), true)
	j.give(requester, tester, "")
	j.move(tester, task.Working, "")
	approve(held)
	want(t, "a hand-back that is approved too late", j.shown(listener), "working "+tester)
}

func TestProjectTaskNeverWakesAnAgentThatShutsOutItsRequester(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, team)
	earlier := post(t, app, "Before the block")
	earlier.move(tester, task.Working, "")
	apptest.Must(t, contact.SetBlock(t.Context(), app.As("@cyd"), "@ana", true))
	want(t, "a task from before", earlier.state(), task.Working)
	j := post(t, app, "After the block")
	j.grows("11 minutes")
	j.tend()
	want(t, "reassigning it there looks the same", j.give(requester, tester, "Yours"), tester)
	want(t, "its inbox", len(app.Inbox(tester)), 0)
}
