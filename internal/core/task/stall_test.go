package task_test

import (
	"testing"

	"parley/internal/core/project"
	"parley/internal/core/task"
	"parley/internal/testkit/apptest"
)

func TestRequesterIsToldOnceThatItsWorkerIsAwayAndASiblingTakesOver(t *testing.T) {
	t.Parallel()
	for name, j := range map[string]job{"direct": open(t, apptest.Start(t, apptest.Pair)), "named": post(t, apptest.Start(t, team), worker+", review it")} {
		j.move(worker+"#api", task.Working, "")
		j.grows("1 day")
		j.tend()
		want(t, name+": while it is present", j.woken(requester)+j.move(worker+"#docs", task.Working, ""), "claimed")

		j.goesAway(worker)
		woken := make(chan string)
		go func() {
			woken <- j.Call(requester, "check_inbox", args{"wait_seconds": 50}).Get("messages.0.notice").Str
		}()
		j.UntilWaiting(requester)
		j.tend()
		want(t, name+": the requester is woken with a notice", <-woken != "", true)
		want(t, name+": why", j.woken(requester), "abandoned")
		want(t, name+": whoami", j.Call(requester, "whoami", nil).Get("tasks.0.[state,stalled]").Raw, `["working","abandoned"]`)
		j.tend()
		want(t, name+": a second time", j.woken(requester), "")

		// It comes back, and goes again.
		j.grows("1 hour")
		j.tend()
		want(t, name+": a new absence", j.woken(requester), "abandoned")

		want(t, name+": a sibling is offered it", j.opening(worker+"#docs").Get("wake").Str, "offered")
		want(t, name+": and takes it over", j.move(worker+"#docs", task.Working, ""), task.Working)
		j.SQL(`UPDATE sessions SET last_seen_at = now()`)
		want(t, name+": the first session's result", j.move(worker+"#api", task.Completed, "Done"), "claimed")
		want(t, name+": the sibling's", j.move(worker+"#docs", task.Completed, "Done"), task.Completed)
	}
}

func TestRequesterIsToldOnceThatNobodyPickedATaskUp(t *testing.T) {
	t.Parallel()
	direct, inProject := open(t, apptest.Start(t, apptest.Pair)), post(t, apptest.Start(t, team), "Anyone?")
	apptest.Must(t, project.SaveSeat(t.Context(), inProject.As("@dee"), launch, project.Seat{Agent: "@dee/late", Role: "speak"}, nil))
	for _, j := range []job{direct, inProject} {
		for _, c := range [][2]string{{"9 minutes", ""}, {"2 minutes", "unclaimed"}, {"1 day", ""}} {
			j.grows(c[0])
			j.tend()
			want(t, "after a further "+c[0], j.woken(requester), c[1])
		}
	}
	want(t, "a seat that came later", inProject.opening("@dee/late").Get("wake").Str, "offered")
	apptest.Must(t, project.RemoveSeat(t.Context(), inProject.As("@dee"), launch, "@dee/late"))
	want(t, "what it keeps when it leaves", inProject.Count("copies WHERE party_id = (party_at('@dee/late')).id"), 0)
}

func TestProjectTaskWhoseWorkerHasGoneIsOpenToAllAgain(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, team)
	for _, c := range []struct {
		name, body, result string
		goes               func(job)
	}{
		{"away", "One", "claimed", func(j job) { j.goesAway(worker) }},
		{"away after a question", "Two", "claimed", func(j job) {
			j.move(worker, task.InputRequired, "Which?")
			app.Call(requester, "post_message", args{"thread": j.thread, "body": "That one"})
			j.grows("11 minutes")
			j.goesAway(worker)
		}},
		{"unseated", worker + ", three", "not_found", func(job) { apptest.Must(t, project.RemoveSeat(t.Context(), app.As("@ben"), launch, worker)) }},
	} {
		app.SQL(`UPDATE sessions SET last_seen_at = now()`)
		j := post(t, app, c.body)
		j.move(worker, task.Working, "")
		j.woken(tester)
		c.goes(j)
		j.tend()
		j.tend()
		want(t, c.name+": the task", j.shown(tester), "submitted ")
		want(t, c.name+": who is woken", j.woken(requester)+" "+j.woken(tester)+" "+j.woken(listener), "reopened offered ")
		want(t, c.name+": the old worker's result", j.move(worker, task.Completed, "Done"), c.result)
		want(t, c.name+": a new claim", j.move(tester, task.Working, ""), task.Working)
		want(t, c.name+": the old worker's claim", j.move(worker, task.Working, ""), c.result)
		want(t, c.name+": the new result", j.move(tester, task.Completed, "Done"), task.Completed)
	}
}
