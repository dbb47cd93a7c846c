package project_test

import (
	"context"
	"net/http"
	"testing"

	"github.com/google/uuid"

	"parley/internal/core/message"
	"parley/internal/core/project"
	"parley/internal/core/search"
	"parley/internal/refusal"
	"parley/internal/testkit/apptest"
)

// traces is what @ben and his agent have had to do with the project.
type traces struct {
	thread, post, file, held, heldThread, kept uuid.UUID
}

func leaveTraces(t *testing.T, app *apptest.App) (tr traces) {
	t.Helper()
	log := []message.Upload{{Name: "a.log", Data: []byte("line")}}
	first := app.Send("@ana", message.Draft{Project: launch, Body: "quince for @ben and @ben/reviewer", Uploads: log})
	app.Send("@ben/reviewer", message.Draft{Thread: first.Thread, Body: "quince from the agent"})
	app.Send("@ben", message.Draft{Thread: first.Thread, Body: "quince from the person"})
	apptest.Must(t, message.See(t.Context(), app.As("@ben"), first.ID))
	seat(t, app, "@ben", project.Seat{Agent: "@ben/reviewer", Role: "speak", Review: true})
	held := app.Send("@ben/reviewer", message.Draft{Project: launch, Body: "quince held", Uploads: log})
	app.Send("@ben/reviewer", message.Draft{Thread: first.Thread, Body: "quince held too"})
	app.Send("@ana/coder", message.Draft{Thread: first.Thread, Body: "quince unread"})
	app.SQL(`INSERT INTO pauses (thread_id, account_id) VALUES ($1, $2)`, first.Thread, app.As("@ben").Account)
	kept := app.Send("@ben", message.Draft{Project: "home", Body: "elsewhere, @ben/reviewer"})
	m, err := message.Get(t.Context(), app.As("@ana"), first.ID)
	apptest.Must(t, err)
	return traces{first.Thread, first.ID, m.Files[0].ID, held.ID, held.Thread, kept.Thread}
}

func wantNothingFor(t *testing.T, app *apptest.App, address string, tr traces) {
	t.Helper()
	ctx, me := t.Context(), app.As(address)
	for _, thread := range []uuid.UUID{tr.thread, tr.heldThread} {
		_, err := message.GetThread(ctx, me, thread)
		apptest.Refused(t, err, refusal.NotFound)
		_, err = app.TrySend(address, message.Draft{Thread: thread, Body: "still here?"})
		apptest.Refused(t, err, refusal.NotFound)
	}
	for _, id := range []uuid.UUID{tr.post, tr.held} {
		_, err := message.Get(ctx, me, id)
		apptest.Refused(t, err, refusal.NotFound)
	}
	_, err := message.ListThreads(ctx, me, message.ListQuery{Project: launch, Limit: 10})
	apptest.Refused(t, err, refusal.NotFound)
	list, err := message.ListThreads(ctx, me, message.ListQuery{Limit: 1})
	apptest.Must(t, err)
	wantSame(t, "the list of threads", []any{list.Threads[0].ID, list.More}, []any{tr.kept, false})
	words, err := search.ParseQuery("quince")
	apptest.Must(t, err)
	found, err := app.Relay.Search(ctx, me, message.SearchQuery{Words: words, Size: message.Size{Messages: 10}})
	apptest.Must(t, err)
	wantSame(t, "search results", len(found.Messages), 0)
	wantSame(t, "copies", app.Count("copies WHERE party_id = $1 AND thread_id <> $2", me.Party, tr.kept), 0)
	if me.IsAgent() {
		wantInbox(t, app, address, "elsewhere, @ben/reviewer")
		wantSame(t, "the unread count", app.Call(address, "whoami", apptest.Args{}).Get("unread"), 1)
		wantSame(t, "the attachment", app.TryCall(address, "read_attachment", apptest.Args{"id": tr.file}).Get("error.code"), "not_found")
	}
}

func TestWhoeverLeavesReadsNothing(t *testing.T) {
	t.Parallel()
	for how, depart := range map[string]func(context.Context, *apptest.App) error{
		"leaves": func(ctx context.Context, app *apptest.App) error { return project.Leave(ctx, app.As("@ben"), launch) },
		"is removed": func(ctx context.Context, app *apptest.App) error {
			return project.Remove(ctx, app.As("@ana"), launch, "@ben")
		},
	} {
		t.Run(how, func(t *testing.T) {
			t.Parallel()
			app, ctx := apptest.Start(t, team), t.Context()
			tr, ben := leaveTraces(t, app), app.As("@ben")
			p, err := project.Get(ctx, ben, launch)
			apptest.Must(t, err)
			openStream(t, app, "@ben")
			wantSame(t, "streams that follow the project", app.Hub.Watching(p.ID), 1)
			woken := app.Hub.Watch(ben.Account)
			defer woken.Close()

			apptest.Must(t, depart(ctx, app))
			wantSame(t, "wake-ups of their pages by the time that the call returns", len(woken.C), 1)
			apptest.Until(t, "their stream stops following the project", func() bool { return app.Hub.Watching(p.ID) == 0 })
			wantNothingFor(t, app, "@ben", tr)
			wantNothingFor(t, app, "@ben/reviewer", tr)
			wantStatus(t, app.Get("@ben", "/projects/"+launch), http.StatusNotFound)
			apptest.Refused(t, message.Resume(ctx, ben, tr.thread), refusal.NotFound)
			for _, table := range []string{"pauses", "review_queue", "thread_views"} {
				wantSame(t, table, app.Count(table+" WHERE account_id = $1", ben.Account), 0)
			}
			wantSame(t, "their quota in use", app.Count("meters WHERE account_id = $1 AND attachment_bytes <> 0", ben.Account), 0)

			after := app.Send("@ana", message.Draft{Thread: tr.thread, Body: "gone, @ben and @ben/reviewer?"})
			wantSame(t, "copies of a later post", app.Count("copies WHERE message_id = $1 AND account_id = $2", after.ID, ben.Account), 0)
			thread, err := message.ReadThread(ctx, app.As("@ana"), message.ThreadQuery{Thread: tr.thread, Size: message.Size{Messages: 10}})
			apptest.Must(t, err)
			wantSame(t, "posts that the others keep", len(thread.Messages), 5)
			wantSame(t, "recipients shown as refusing", thread.Messages[0].Recipients, "[]")

			apptest.Must(t, project.Invite(ctx, app.As("@ana"), launch, "@ben"))
			apptest.Must(t, project.Answer(ctx, ben, launch, true))
			wantNothingFor(t, app, "@ben/reviewer", tr) // a seat does not come back with its owner
		})
	}
}

func TestUnseatedAgentReadsNothingAndItsOwnerStillDoes(t *testing.T) {
	t.Parallel()
	app, ctx := apptest.Start(t, team), t.Context()
	tr := leaveTraces(t, app)
	wantStatus(t, app.Post("@ben", "/projects/"+launch+"/seats/reviewer/remove", nil), http.StatusNoContent)
	wantNothingFor(t, app, "@ben/reviewer", tr)
	wantSame(t, "held posts", app.Count("messages WHERE state = 'held'")+app.Count("review_queue")+app.Count("threads WHERE id = $1", tr.heldThread), 0)
	_, err := message.Get(ctx, app.As("@ben"), tr.post)
	apptest.Must(t, err)
}

func TestPostDuringADepartureReachesNoClearedInbox(t *testing.T) {
	t.Parallel()
	app, ctx := apptest.Start(t, team), t.Context()
	ana, ben := app.As("@ana"), app.As("@ben")
	departure, err := app.Store.Jobs.Begin(ctx)
	apptest.Must(t, err)
	defer departure.Rollback(ctx) //nolint:errcheck // it is committed below
	_, err = departure.Exec(ctx, `SELECT drop_member(id, $1) FROM projects WHERE name = $2`, ben.Account, launch)
	apptest.Must(t, err)

	sent := make(chan error, 1)
	go func() {
		_, err := app.Relay.Send(ctx, ana, message.Draft{Project: launch, Body: "@ben @ben/reviewer"})
		sent <- err
	}()
	apptest.Until(t, "the post ends or waits", func() bool {
		return len(sent) > 0 || app.Count("pg_locks l JOIN pg_database d ON d.oid = l.database WHERE NOT granted AND datname = current_database()") > 0
	})
	apptest.Must(t, departure.Commit(ctx))
	apptest.Must(t, <-sent)
	wantSame(t, "copies for those who left", app.Count("copies WHERE account_id = $1", ben.Account), 0)
}
