package task_test

import (
	"strings"
	"testing"

	"parley/internal/core/contact"
	"parley/internal/testkit/apptest"
)

func TestShuttingSomeoneOutEndsTheirTasksAndNothingMoreArrives(t *testing.T) {
	t.Parallel()
	for name, shutOut := range map[string]func(*apptest.App) error{
		"block": func(app *apptest.App) error { return contact.SetBlock(t.Context(), app.As("@ben"), "@ana", true) },
		"never": func(app *apptest.App) error { return contact.SetRule(t.Context(), app.As("@ben"), requester, "never") },
	} {
		j := open(t, apptest.Start(t, apptest.Pair))
		j.move(worker, "working", "")
		apptest.Must(t, shutOut(j.App))
		want(t, name+": the state", j.state(), "canceled")
		want(t, name+": the requester hears", j.unread(requester), `["canceled"]`)
		j.move(requester, "canceled", "")
		want(t, name+": the worker hears", j.unread(worker), `[]`)
	}
}

func TestCancellingATaskRemovesTheCardThatWouldOpenIt(t *testing.T) {
	t.Parallel()
	for owner, arrange := range map[string]string{"@ana": `UPDATE grants SET review = true`, "@ben": `UPDATE rules SET mode = 'ask'`} {
		app := apptest.Start(t, apptest.Pair)
		app.SQL(arrange)
		j := open(t, app)
		hasCard := func() bool { return strings.Contains(app.Get(owner, "/").Body, j.id.String()) }
		want(t, owner+" has a card", hasCard(), true)
		want(t, "the state", j.move(requester, "canceled", ""), "canceled")
		want(t, owner+" has a card after", hasCard(), false)
		want(t, "the worker hears", j.unread(worker), `[]`)
	}
}

func TestAWorkersPlainReplySaysThatTheTaskIsStillOpen(t *testing.T) {
	t.Parallel()
	j := open(t, apptest.Start(t, apptest.Pair))
	for voice, says := range map[string]bool{worker: true, requester: false} {
		next := j.Call(voice, "post_message", args{"thread": j.thread, "body": "Done"}).Get("next").Str
		want(t, voice+" is told", strings.Contains(next, "still open"), says)
	}
}
