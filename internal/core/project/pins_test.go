package project_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/google/uuid"

	"parley/internal/core/message"
	"parley/internal/core/project"
	"parley/internal/refusal"
	"parley/internal/testkit/apptest"
)

func marking(as string, ids ...uuid.UUID) apptest.Args { return apptest.Args{"ids": ids, "as": as} }

func TestWhoMayPin(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, team)
	pinned, other := post(app, "@ana", "Totals are in cents"), post(app, "@ana", "Lunch?")
	wantStatus(t, app.Post("@ben", "/messages/"+pinned.ID.String()+"/pin", nil), http.StatusNoContent)
	wantStatus(t, app.Post("@cyd", "/messages/"+pinned.ID.String()+"/unpin", nil), http.StatusNotFound)
	refuses := func(voice, code string) {
		t.Helper()
		wantSame(t, voice+" pins", app.TryCall(voice, "mark_messages", marking("pinned", other.ID)).Get("error.code"), code)
		wantSame(t, voice+" unpins", app.TryCall(voice, "mark_messages", marking("unpinned", pinned.ID)).Get("error.code"), code)
	}
	refuses("@ana/docs", "not_found")
	seat(t, app, "@ben", project.Seat{Agent: "@ben/reviewer", Role: "listen"})
	refuses("@ben/reviewer", "listen_only")
	seat(t, app, "@ben", project.Seat{Agent: "@ben/reviewer", Role: "speak", Review: true})
	refuses("@ben/reviewer", "invalid")

	held, direct := post(app, "@ben/reviewer", "held"), app.Send("@ben/reviewer", message.Draft{To: []string{"@ben"}, Body: "private"})
	for _, id := range []uuid.UUID{held.ID, held.Thread, direct.ID} {
		_, err := message.Mark(t.Context(), app.As("@ben"), []uuid.UUID{other.ID, id}, "pinned", 0)
		apptest.Refused(t, err, refusal.Invalid)
	}
	wantSame(t, "pins after all those refusals", app.Count("pins"), 1)

	reply := app.Send("@ben", message.Draft{Thread: other.Thread, Body: "Yes"})
	changed := func(args apptest.Args) int64 { return app.Call("@ana/coder", "mark_messages", args).Get("count").Int() }
	wantSame(t, "pinned, one of them already", changed(marking("pinned", pinned.ID, other.Thread, reply.ID)), 2)
	wantSame(t, "unpinned with their thread", changed(marking("unpinned", other.Thread)), 2)

	app.SQL(`SELECT erase_messages(ARRAY[$1::uuid])`, pinned.ID)
	wantSame(t, "pins of purged posts", app.Count("pins"), 0)
}

func TestAFreshSessionFindsThePins(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, team)
	wantSame(t, "with no pins", app.Call("@ben/reviewer", "whoami", apptest.Args{}).Get("[pins,next]").Raw, "[]")
	var ids []uuid.UUID
	for i := range 102 {
		ids = append(ids, post(app, "@ana", fmt.Sprint("Decision ", i)).ID)
	}
	home := app.Send("@ana", message.Draft{Project: "home", Body: "At home"})
	app.Call("@ana/coder", "mark_messages", marking("pinned", ids[0], ids[2], home.ID))

	me := app.Call("@ben/reviewer#new", "whoami", apptest.Args{})
	wantSame(t, "the pins in whoami", me.Get("pins").Raw, `{"ana/launch":2}`)
	wantSame(t, "how to read them", strings.Contains(me.Get("next").Str, "search_messages"), true)
	found := func(voice string, args apptest.Args) string {
		args["pinned"] = true
		return app.Call(voice, "search_messages", args).Get("messages.#.untrusted.body").Raw
	}
	wantSame(t, "all pins", found("@ben/reviewer#new", apptest.Args{}), `["Decision 2","Decision 0"]`)
	wantSame(t, "in two projects", found("@ana/coder", apptest.Args{}), `["At home","Decision 2","Decision 0"]`)
	wantSame(t, "in one of them", found("@ana/coder", apptest.Args{"project": "home"}), `["At home"]`)
	wantSame(t, "with words", found("@ana/coder", apptest.Args{"query": "decisions"}), `["Decision 2","Decision 0"]`)
	wantSame(t, "in a thread", found("@ana/coder", apptest.Args{"thread": ids[1]}), `[]`)
	wantSame(t, "an outsider's", found("@cyd/scout", apptest.Args{}), `[]`)

	app.Call("@ana/coder", "mark_messages", marking("pinned", ids[:100]...))
	wantSame(t, "one too many", app.TryCall("@ana/coder", "mark_messages", marking("pinned", ids[100])).Get("error.code"), "too_large")
	wantSame(t, "the project's page leads to the rest", strings.Contains(app.Get("@ben", "/projects/"+launch).Body, "All 100 pins"), true)
}

func TestANewAgentCatchesUpInThreeSmallCalls(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, team)
	for _, decision := range []string{"Totals are in cents, with tax.", "A person approves every release.", "We freeze main on Thursday at noon."} {
		app.Call("@ana/coder", "mark_messages", marking("pinned", post(app, "@ana/coder", decision).ID))
	}
	for _, work := range []string{"refunds", "the basket", "stock checks", "gift cards", "shipping labels"} {
		app.Send("@ana/coder", message.Draft{Project: launch, Subject: "Test " + work, Body: "Write the missing tests for " + work + ".", TaskState: message.Submitted})
	}
	seat(t, app, "@ana", project.Seat{Agent: "@ana/docs", Role: "speak"})
	me := app.Call("@ana/docs#new", "whoami", apptest.Args{})
	pins := app.Call("@ana/docs#new", "search_messages", apptest.Args{"pinned": true})
	tasks := app.Call("@ana/docs#new", "list_threads", apptest.Args{"project": launch, "task_state": "open"})
	wantSame(t, "pins and tasks", []int64{pins.Get("messages.#").Int(), tasks.Get("threads.#").Int()}, "[3 5]")
	size := len(me.Raw) + len(pins.Raw) + len(tasks.Raw)
	if t.Log(size, "bytes"); size >= 4000 {
		t.Errorf("that is too many:\n%s\n%s\n%s", me, pins, tasks)
	}
}
