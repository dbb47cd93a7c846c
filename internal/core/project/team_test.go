package project_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"parley/internal/auth/signin"
	"parley/internal/core/agent"
	"parley/internal/core/contact"
	"parley/internal/core/message"
	"parley/internal/core/project"
	"parley/internal/refusal"
	"parley/internal/server"
	"parley/internal/testkit/apptest"
)

func signUpForTeam(t *testing.T, app *apptest.App) project.Choices {
	t.Helper()
	_, err := signin.Up(t.Context(), app.Gate, mint(t, app, launch), "dee", "a long password")
	apptest.Must(t, err)
	offer, err := project.OfferTo(t.Context(), app.As("@dee"))
	apptest.Must(t, err)
	return project.Choices{Project: offer.Project, Members: offer.Members, Join: true, Contacts: true, MakeAgent: true, Agent: "Helper", Trust: true}
}

func connect(t *testing.T, app *apptest.App, owner, address string) {
	t.Helper()
	token, err := agent.NewToken(t.Context(), app.As(owner), address, "test")
	apptest.Must(t, err)
	app.Tokens[address] = token
}

// outcome is what becomes of a new direct message: its recipient's outcome, held, or a refusal's code.
func outcome(app *apptest.App, from, to string) string {
	result := app.TryCall(from, "post_message", apptest.Args{"to": to, "body": "hello"})
	if result.Get("state").Str == "held" {
		return "held"
	}
	return result.Get("error.code").Str + result.Get("recipients.0.outcome").Str
}

func TestTeamInviteTakesOneTapFromEachOwner(t *testing.T) {
	t.Parallel()
	app, ctx := apptest.Start(t, team, func(s *server.Settings) { s.HourlyStrangers = 1 }), t.Context()
	earlier := post(app, "@ana", "history")
	seat(t, app, "@ben", project.Seat{Agent: "@ben/reviewer", Role: "speak", Review: true})
	choices := signUpForTeam(t, app)
	apptest.Must(t, project.TakeOffer(ctx, app.As("@dee"), choices))
	apptest.Refused(t, project.TakeOffer(ctx, app.As("@dee"), choices), refusal.NotFound)
	connect(t, app, "@dee", "@dee/helper")
	_, err := message.Get(ctx, app.Node().As("@dee/helper"), earlier.ID)
	apptest.Must(t, err)
	wantSame(t, "cards", []int{waiting(t, app, "@ana"), waiting(t, app, "@ben"), waiting(t, app, "@cyd"), waiting(t, app, "@dee")}, []int{1, 1, 0, 0})
	wantSame(t, "cards shown", strings.Count(app.Get("@ana", "/").Body, `id="newcomer-dee"`), 1)

	// The newcomer's yes is not the member's.
	wantSame(t, "before the member's tap", []string{outcome(app, "@dee/helper", "@ana/coder"), outcome(app, "@ana/coder", "@dee/helper")}, "[pending no_grant]")
	welcome := func(member, agent string) apptest.Response {
		return app.Post(member, "/newcomers/dee/welcome", url.Values{"contact": {"on"}, "accept_agents": {"on"}, "grant": {agent}})
	}
	wantStatus(t, welcome("@cyd", "@cyd/scout"), http.StatusNotFound)
	wantStatus(t, welcome("@ana", "@ben/reviewer"), http.StatusNotFound)
	wantSame(t, "contacts after a failed tap", app.Count("contacts"), 0)
	wantStatus(t, welcome("@ana", "@ana/coder"), http.StatusNoContent)
	wantSame(t, "after it", []string{outcome(app, "@dee/helper", "@ana/coder"), outcome(app, "@ana/coder", "@dee/helper"), outcome(app, "@ana/docs", "@dee/helper")},
		"[delivered delivered no_grant]")
	app.Send("@dee", message.Draft{To: []string{"@ana"}, Body: "people too"})
	wantStatus(t, welcome("@ben", "@ben/reviewer"), http.StatusNoContent)
	wantSame(t, "an agent whose seat is reviewed", outcome(app, "@ben/reviewer", "@dee/helper"), "held")
}

func TestTeamOfferDoesWhatIsTickedOrNothing(t *testing.T) {
	t.Parallel()
	app, ctx := apptest.Start(t, team, func(s *server.Settings) { s.HourlyStrangers = 1 }), t.Context()
	all, dee := signUpForTeam(t, app), app.As("@dee")
	made := func() []int {
		return []int{
			app.Count("project_members WHERE account_id = $1 AND joined_at IS NOT NULL", dee.Account) - 1, app.Count("contact_requests"),
			app.Count("parties WHERE account_id = $1", dee.Account) - 1, app.Count("grants"), app.Count("project_rules"),
		}
	}
	outside := all
	outside.Join = false // the members are then strangers, and the second is one too many
	apptest.Refused(t, project.TakeOffer(ctx, dee, outside), refusal.RateLimited)
	wantSame(t, "after a refusal", made(), "[0 0 0 0 0]")

	apptest.Must(t, project.TakeOffer(ctx, dee, project.Choices{Project: launch, Members: all.Members, MakeAgent: true, Agent: "helper"}))
	wantSame(t, "an agent alone", made(), "[0 0 1 0 0]")

	all.Members = []string{"@ana", "@cyd"} // @ben was not shown, and @cyd is no member
	apptest.Must(t, project.TakeOffer(ctx, dee, all))
	wantSame(t, "everything, with one member as a contact", made(), "[1 1 1 1 1]")
	wantSame(t, "cards: a greeting and plain news", []int{waiting(t, app, "@ana"), waiting(t, app, "@ben")}, "[1 1]")
	wantStatus(t, app.Post("@ana", "/newcomers/dee/decline", url.Values{"contact": {"on"}}), http.StatusNoContent)
	wantSame(t, "after declining", []int{waiting(t, app, "@ana"), app.Count("contacts")}, "[0 0]")

	apptest.Must(t, project.Invite(ctx, app.As("@ana"), launch, "@cyd"))
	_, err := project.OfferTo(ctx, app.As("@cyd")) // a plain invitation does not show who the members are
	apptest.Refused(t, err, refusal.NotFound)
	apptest.Refused(t, project.TakeOffer(ctx, app.As("@cyd"), all), refusal.NotFound)
}

func TestGreetingsRespectBlocksAndEndWithTheMembership(t *testing.T) {
	t.Parallel()
	app, ctx := apptest.Start(t, team), t.Context()
	choices, ben := signUpForTeam(t, app), app.As("@ben")
	apptest.Must(t, contact.SetBlock(ctx, ben, "@dee", true))
	apptest.Must(t, project.TakeOffer(ctx, app.As("@dee"), choices))
	apptest.Refused(t, project.AnswerGreeting(ctx, ben, "@dee", project.Welcome{Contact: true}), refusal.NotFound)
	wantSame(t, "news for the member who sees no greeting", app.Count("activity WHERE is_news AND account_id = $1", ben.Account), 1)

	apptest.Must(t, project.Leave(ctx, app.As("@dee"), launch))
	greetings, err := project.Greetings(ctx, app.As("@ana"))
	apptest.Must(t, err)
	wantSame(t, "greetings from one who left", len(greetings), 0)
}

func TestChecklistEndsWhenAnAgentHasSaidHello(t *testing.T) {
	t.Parallel()
	app, ctx := apptest.Start(t, `{"people": [{"handle": "ana", "password": false}, {"handle": "ben", "password": false}]}`), t.Context()
	next := func(person, want string) {
		t.Helper()
		page := wantStatus(t, app.Get(person, "/"), http.StatusOK).Body
		if !strings.Contains(page, want) || strings.Contains(page, "Get started") != (want != "") {
			t.Fatalf("the checklist's next step is not %q:\n%s", want, page)
		}
	}
	next("@ana", "Make your first agent")
	_, err := agent.Create(ctx, app.As("@ana"), "coder", agent.DefaultPolicy)
	apptest.Must(t, err)
	connect(t, app, "@ana", "@ana/coder")
	next("@ana", `href="/agents/coder"`)
	app.Call("@ana/coder", "whoami", apptest.Args{})
	app.Send("@ana", message.Draft{To: []string{"@ana/coder"}, Body: "the person's own does not count"})
	next("@ana", "say hello to @ana")
	app.Send("@ana/coder", message.Draft{To: []string{"@ana"}, Body: "hello"})
	apptest.Must(t, agent.RevokeAll(ctx, app.As("@ana"), "@ana/coder"))
	next("@ana", "")

	next("@ben", "Make your first agent")
	wantStatus(t, app.Post("@ben", "/checklist/hide", nil), http.StatusNoContent)
	next("@ben", "")
}
