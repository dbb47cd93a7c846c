package project_test

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"parley/internal/core/agent"
	"parley/internal/core/contact"
	"parley/internal/core/message"
	"parley/internal/core/project"
	"parley/internal/testkit/apptest"
)

func TestRemovalEndsTheDirectAccessThatATeamInviteGave(t *testing.T) {
	t.Parallel()
	app, ctx := apptest.Start(t, team), t.Context()
	choices := signUpForTeam(t, app)
	apptest.Must(t, project.TakeOffer(ctx, app.As("@dee"), choices))
	connect(t, app, "@dee", "@dee/helper")
	for member, own := range map[string]string{"@ana": "@ana/coder", "@ben": "@ben/reviewer"} {
		apptest.Must(t, project.AnswerGreeting(ctx, app.As(member), "@dee", project.Welcome{Contact: true, AcceptAgents: true, Grant: []string{own}}))
	}
	ways := func() []string {
		return []string{outcome(app, "@dee/helper", "@ben/reviewer"), outcome(app, "@ben/reviewer", "@dee/helper"), outcome(app, "@ana/coder", "@dee/helper")}
	}
	wantSame(t, "as a member", ways(), "[delivered delivered delivered]")
	wantSame(t, "the directory", app.Call("@ben/reviewer", "find_recipients", apptest.Args{"query": "ana/docs"}).Get("agents.0.access").Str, "yes")
	// An invite of the first release gave these.
	apptest.Must(t, agent.SaveGrant(ctx, app.As("@ana"), "@ana/docs", agent.Grant{Kind: "person", Person: "@dee"}, nil))
	apptest.Must(t, contact.SetRule(ctx, app.As("@ana"), "@dee", "always"))

	const remove = "/projects/" + launch + "/members/dee/remove"
	wantPage(t, app, "@ana", remove, `name="end_direct" value="on" checked`)
	wantStatus(t, app.Post("@ana", remove, url.Values{"end_direct": {"on"}}), http.StatusNoContent)
	wantSame(t, "once removed", ways(), "[no_grant no_grant no_grant]")
	wantSame(t, "the older grant", outcome(app, "@ana/docs", "@dee/helper"), "no_grant")
	wantSame(t, "older rules, and contacts: the other member's is his to end", []int{app.Count("rules"), app.Count("contacts")}, "[0 2]")
	wantPage(t, app, "@ben", "/", "You are still their contact")
	wantSame(t, "between those who stay", outcome(app, "@ana/coder", "@ben/reviewer"), "delivered")
}

func TestANewAgentStartsLikeAnother(t *testing.T) {
	t.Parallel()
	app, ctx := apptest.Start(t, team), t.Context()
	ana := app.As("@ana")
	seat(t, app, "@ana", project.Seat{Agent: "@ana/coder", Role: "speak", Review: true, FollowsAll: true})
	apptest.Must(t, project.RemoveSeat(ctx, ana, "ana/home", "@ana/coder"))
	apptest.Must(t, project.GrantSpeakers(ctx, ana, launch))
	apptest.Must(t, agent.SaveGrant(ctx, ana, "@ana/coder", agent.Grant{Kind: "person", Person: "@cyd"}, nil))

	wantStatus(t, app.Post("@ana", "/agents", url.Values{"handle": {"twin"}, "like": {"@ben/reviewer"}}), http.StatusNotFound)
	wantStatus(t, app.Post("@ana", "/agents", url.Values{"handle": {"twin"}, "like": {"Coder"}}), http.StatusNoContent)
	connect(t, app, "@ana", "@ana/twin")
	wantSame(t, "its mail", []string{outcome(app, "@ana/twin", "@ben"), outcome(app, "@ana/twin", "@cyd"), post(app, "@ana/twin", "hello").State}, "[held pending held]")
	wantSame(t, "its seats", app.Call("@ana/twin", "whoami", nil).Get("projects.#.project").Raw, `["ana/launch"]`)
	wantSame(t, "seats that follow everything", app.Count("seats WHERE follows_all"), 2)
}

func TestANewAgentCatchesUpInThreeCalls(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, team)
	for n := range 3 {
		pin := post(app, "@ben", fmt.Sprint("Decision ", n, ": totals are in cents."))
		app.Call("@ana/coder", "mark_messages", apptest.Args{"ids": []any{pin.ID}, "as": "pinned"})
	}
	for n := range 5 {
		app.Send("@ben", message.Draft{Project: launch, Subject: fmt.Sprint("Port module ", n), Body: "Keep its tests green.", TaskState: message.Submitted})
	}
	wantStatus(t, app.Post("@ana", "/agents", url.Values{"handle": {"twin"}, "like": {"@ana/coder"}}), http.StatusNoContent)
	connect(t, app, "@ana", "@ana/twin")

	self := app.Call("@ana/twin", "whoami", nil)
	pins := app.Call("@ana/twin", "search_messages", apptest.Args{"project": launch, "pinned": true})
	tasks := app.Call("@ana/twin", "list_threads", apptest.Args{"project": launch, "task_state": "open"})
	wantSame(t, "decisions and tasks", []int{strings.Count(pins.Raw, "totals are in cents"), strings.Count(tasks.Raw, "Port module")}, "[3 5]")
	size := len(self.Raw) + len(pins.Raw) + len(tasks.Raw)
	if t.Log(size, "bytes"); size >= 4000 {
		t.Errorf("the results are too long:\n%s\n%s\n%s", self.Raw, pins.Raw, tasks.Raw)
	}
}

func TestTheSeatsPageIsPaged(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, team)
	app.SQL(`SELECT add_agent($1, '@ana/bot' || n, 'contacts') FROM generate_series(100, 399) n`, app.As("@ana").Account)
	app.SQL(`INSERT INTO seats (project_id, agent_id, account_id, role) SELECT project_at($1), id, account_id, 'speak' FROM parties
		WHERE address BETWEEN '@ana/bot100' AND '@ana/bot249'`, launch)
	const seats = "/projects/" + launch + "/seats"
	wantPage(t, app, "@ana", seats, "@ana/bot124", "!@ana/bot125", "!@ana/bot399", "More seats")
	wantPage(t, app, "@ana", seats+"?page=2", "@ana/bot125", "!@ana/bot124")
	wantPage(t, app, "@ben", seats+"?others-page=6", "@ana/bot249", "!@ana/bot224")
	wantStatus(t, app.Post("@ana", seats, url.Values{"agent": {"Bot399"}, "role": {"listen"}}), http.StatusNoContent)
	wantSame(t, "found by a filter", strings.Count(app.Get("@ben", seats+"?others=bot3").Body, `id="seat-ana_bot`), 1)
}
