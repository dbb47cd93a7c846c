package project_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"parley/internal/core/contact"
	"parley/internal/core/message"
	"parley/internal/core/project"
	"parley/internal/owner/queue"
	"parley/internal/refusal"
	"parley/internal/server"
	"parley/internal/testkit/apptest"
)

func waiting(t *testing.T, app *apptest.App, person string) int {
	t.Helper()
	glance, err := queue.GlanceOf(t.Context(), app.As(person))
	apptest.Must(t, err)
	return glance.Waiting
}

func TestNewMemberReadsTheHistoryOnceTheyAccept(t *testing.T) {
	t.Parallel()
	app, ctx := apptest.Start(t, team), t.Context()
	earlier := app.Send("@ana/coder", message.Draft{Project: launch, Body: "quince", Uploads: []message.Upload{{Name: "a.log", Data: []byte("line")}}})
	apptest.Must(t, project.Invite(ctx, app.As("@ana"), launch, " CYD "))
	apptest.Must(t, project.Invite(ctx, app.As("@ana"), launch, "@cyd"))
	wantSame(t, "cards for the invited", waiting(t, app, "@cyd"), 1)

	_, err := message.Get(ctx, app.As("@cyd"), earlier.ID)
	apptest.Refused(t, err, refusal.NotFound)
	_, err = app.TrySend("@cyd", message.Draft{Project: launch, Body: "early"})
	apptest.Refused(t, err, refusal.NotFound)
	apptest.Refused(t, project.SaveSeat(ctx, app.As("@cyd"), launch, project.Seat{Agent: "@cyd/scout", Role: "speak"}, nil), refusal.NotFound)
	apptest.Refused(t, project.Answer(ctx, app.As("@cyd/scout"), launch, true), refusal.Invalid)
	wantStatus(t, app.Get("@cyd", "/projects/"+launch), http.StatusNotFound)

	wantStatus(t, app.Post("@cyd", "/projects/"+launch+"/accept", nil), http.StatusNoContent)
	// A fresh node has no key in memory, so it must open the copy that was wrapped for the newcomer.
	fresh := app.Node()
	m, err := message.Get(ctx, fresh.As("@cyd"), earlier.ID)
	apptest.Must(t, err)
	wantSame(t, "the earlier post", m.Body, "quince")
	wantSame(t, "news for the members and none for the newcomer",
		[]int{waiting(t, app, "@ana"), waiting(t, app, "@ben"), waiting(t, app, "@cyd")}, []int{1, 1, 0})

	wantSame(t, "an agent with no seat", fresh.TryCall("@cyd/scout", "read_thread", apptest.Args{"thread": earlier.Thread}).Get("error.code"), "not_found")
	seat(t, app, "@cyd", project.Seat{Agent: "@cyd/scout", Role: "listen"})
	wantSame(t, "a seated agent's search", fresh.Call("@cyd/scout", "search_messages", apptest.Args{"query": "quince"}).Get("messages.#"), 1)
}

func TestOnlyTheOwnerDecidesWhoIsIn(t *testing.T) {
	t.Parallel()
	app, ctx := apptest.Start(t, team), t.Context()
	ana, ben, cyd := app.As("@ana"), app.As("@ben"), app.As("@cyd")
	for what, c := range map[string]struct {
		err  error
		code refusal.Code
	}{
		"a member invites":          {project.Invite(ctx, ben, launch, "@cyd"), refusal.Invalid},
		"an outsider invites":       {project.Invite(ctx, cyd, launch, "@ben"), refusal.NotFound},
		"an agent invites":          {project.Invite(ctx, app.As("@ana/coder"), launch, "@cyd"), refusal.Invalid},
		"into the home project":     {project.Invite(ctx, ana, "ana/home", "@cyd"), refusal.Invalid},
		"an agent is invited":       {project.Invite(ctx, ana, launch, "@cyd/scout"), refusal.Invalid},
		"a member is invited":       {project.Invite(ctx, ana, launch, "@ben"), refusal.Invalid},
		"nobody is invited":         {project.Invite(ctx, ana, launch, "@nobody"), refusal.UnknownRecipient},
		"joining uninvited":         {project.Answer(ctx, cyd, launch, true), refusal.NotFound},
		"declining a membership":    {project.Answer(ctx, ana, launch, false), refusal.NotFound},
		"a member removes":          {project.Remove(ctx, ben, launch, "@ana"), refusal.Invalid},
		"the owner leaves":          {project.Leave(ctx, ana, launch), refusal.Invalid},
		"seating another's agent":   {project.SaveSeat(ctx, ana, launch, project.Seat{Agent: "@ben/reviewer", Role: "listen"}, nil), refusal.NotFound},
		"unseating another's agent": {project.RemoveSeat(ctx, ana, launch, "@ben/reviewer"), refusal.NotFound},
		"an agent seats itself":     {project.SaveSeat(ctx, app.As("@ana/docs"), launch, project.Seat{Agent: "@ana/docs", Role: "speak"}, nil), refusal.Invalid},
		"a seat in another's home":  {project.SaveSeat(ctx, ben, "ana/home", project.Seat{Agent: "@ben/reviewer", Role: "speak"}, nil), refusal.NotFound},
		"a role that is not one":    {project.SaveSeat(ctx, ana, launch, project.Seat{Agent: "@ana/docs", Role: "shout"}, nil), refusal.Invalid},
	} {
		if !refusal.Is(c.err, c.code) {
			t.Errorf("%s: got %v, want %s", what, c.err, c.code)
		}
	}

	apptest.Must(t, project.Invite(ctx, ana, launch, "@cyd"))
	apptest.Must(t, project.Remove(ctx, ana, launch, "@cyd"))
	apptest.Refused(t, project.Answer(ctx, cyd, launch, true), refusal.NotFound)
	apptest.Must(t, project.Invite(ctx, ana, launch, "@cyd"))
	apptest.Must(t, project.Answer(ctx, cyd, launch, false))
	wantSame(t, "keys kept after declining", app.Count("project_members WHERE account_id = $1", cyd.Account), 1)

	for _, tab := range []string{"", "/members", "/seats"} {
		wantStatus(t, app.Get("@ben", "/projects/Ana/Launch"+tab), http.StatusOK)
		wantSame(t, "an outsider's page", wantStatus(t, app.Get("@cyd", "/projects/"+launch+tab), http.StatusNotFound).Body, app.Get("@cyd", "/projects/ana/none"+tab).Body)
	}
}

func TestProjectNamesAsTyped(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, team)
	for typed, want := range map[string]string{" Spring  Launch ": "ben/spring-launch", "@Ben/api": "ben/api", "launch": "ben/launch", "home": "", "<b>": "", "ana/x": "", "": ""} {
		got := app.Post("@ben", "/projects", url.Values{"name": {typed}})
		if want == "" {
			wantStatus(t, got, http.StatusUnprocessableEntity)
		} else {
			wantSame(t, typed, got.Header.Get("HX-Redirect"), "/projects/"+want)
		}
	}
	sent := app.Send("@ben", message.Draft{Project: "ben/api", Body: "first"})
	_, err := message.Get(t.Context(), app.Node().As("@ben"), sent.ID)
	apptest.Must(t, err)
}

func TestInvitationsRespectBlocksAndTheStrangerLimit(t *testing.T) {
	t.Parallel()
	app, ctx := apptest.Start(t, team, func(s *server.Settings) { s.HourlyStrangers = 1 }), t.Context()
	ana, cyd := app.As("@ana"), app.As("@cyd")
	apptest.Must(t, contact.SetBlock(ctx, cyd, "@ana", true))
	apptest.Must(t, project.Invite(ctx, ana, launch, "@cyd"))
	if !strings.Contains(app.Get("@ana", "/projects/"+launch+"/members").Body, "Withdraw") {
		t.Error("to the owner, the invitation must look like any other")
	}
	if waiting(t, app, "@cyd") != 0 || strings.Contains(app.Get("@cyd", "/").Body+app.Get("@cyd", "/projects").Body, launch) {
		t.Error("a blocked person's invitation is shown")
	}

	apptest.Must(t, project.Remove(ctx, ana, launch, "@cyd"))
	apptest.Refused(t, project.Invite(ctx, ana, launch, "@cyd"), refusal.RateLimited)
	other, err := project.Create(ctx, ana, "other")
	apptest.Must(t, err)
	apptest.Must(t, contact.SetBlock(ctx, ana, "@ben", true))
	apptest.Refused(t, project.Invite(ctx, ana, other, "@ben"), refusal.Invalid)
	apptest.Must(t, contact.SetBlock(ctx, ana, "@ben", false))
	apptest.Must(t, project.Invite(ctx, ana, other, "@ben")) // they share a project, so they are not strangers
}
