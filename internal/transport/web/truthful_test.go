package web_test

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"parley/internal/core/agent"
	"parley/internal/core/message"
	"parley/internal/testkit/apptest"
)

func TestADeletedAccountIsCalledDeleted(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, strings.Replace(apptest.Pair, `"contacts": [`, `"contacts": [["@ana", "@cyd"], `, 1))
	ana, ben := owner{t, app, "@ana"}, owner{t, app, "@ben"}
	thread := app.Send("@ana", message.Draft{To: []string{"@ben", "@cyd"}, Body: "Lunch?"}).Thread
	app.Cookie("@ben")
	app.SQL(`UPDATE credentials SET proved_at = now()`)
	gone := ben.posts("/settings/data/delete", "confirm=ben")
	cookie, _, _ := strings.Cut(gone.Header.Get("Set-Cookie"), ";")
	farewell := gone.Header.Get("HX-Redirect")
	if page := app.Do(http.MethodGet, farewell, nil, "Cookie", cookie).Body; !strings.Contains(page, "Your account is deleted") {
		t.Errorf("after deleting, %s does not confirm it", farewell)
	}
	if page := app.Get("@ana", farewell).Body; strings.Contains(page, "is deleted") {
		t.Errorf("%s tells someone else that their account is deleted", farewell)
	}

	app.Send("@ana", message.Draft{Thread: thread, Body: "Anyone?"})
	ana.sees("/threads/"+thread.String(), "@ben has deleted their account", "!Ask @ben to be a contact")
	ana.isRefused("/threads", "to=@ben&body=Hello", "@ben has deleted their account.")
	ana.sees("/contact-offers?to=@ben", "!contact request")
	ana.sees("/people/ben", "@ben has deleted their account", "!Ask to be contacts", "!Block")
	ana.sees("/reach?q=ben", "No people match")
}

func TestABlockIsNotMistakenForAnythingElse(t *testing.T) {
	t.Parallel()
	ana := owner{t, apptest.Start(t, apptest.Pair), "@ana"}
	ana.app.SQL(`UPDATE grants SET review = true`)
	held := ana.app.Send("@ana/coder", message.Draft{To: []string{"@ben"}, Body: "Held"})
	ana.posts("/people/cyd/block", "")
	ana.posts("/people/ben/block", "")
	ana.sees("/reach/why?mine=@ana/coder&theirs=@cyd", "writing to @cyd Refused: you have blocked @cyd.", "!Add a grant")
	ana.isRefused("/threads", "to=@cyd&body=Hello", "You have blocked @cyd.")
	ana.isRefused("/messages/"+held.ID.String()+"/approve", "", "You have blocked @ben.")
	ana.sees("/contact-offers?to=@cyd", "!contact request")
	if options := ana.app.Get("@ana", "/contact-suggestions?person=b").Body; strings.Contains(options, "@ben") {
		t.Errorf("a grant is suggested for a blocked person: %s", options)
	}
}

func TestPeopleAreNotGivenAgentsAdvice(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair)
	thread := app.Send("@ana", message.Draft{To: []string{"@ben"}, Body: "One"})
	other := app.Send("@ana", message.Draft{To: []string{"@ben"}, Body: "Two"})
	missing := "/threads/00000000-0000-7000-8000-000000000001"
	check := func(got apptest.Response, want string) {
		t.Helper()
		if words := pageMarkup.ReplaceAllString(got.Body, " "); got.Status < 400 || !strings.Contains(words, want) {
			t.Errorf("status %d: want %q in %q", got.Status, want, words)
		}
	}
	check(app.Get("@ana", "/threads?after=x"), "Open the list again from its start.")
	check(app.Get("@ana", missing), "It may have been deleted")
	check(app.Post("@ana", "/threads/"+thread.Thread.String(), url.Values{"body": {"Hi"}, "reply_to": {other.ID.String()}}), "that you are answering")
	app.SQL(`UPDATE credentials SET revoked_at = now()`)
	check(app.Post("@ana", "/agents", url.Values{"handle": {"docs"}}), "Copy anything that you have typed, then sign in again.")
}

func TestPublicPagesSayWhatParleyIs(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, "")
	for _, path := range []string{"/signin", "/join"} {
		readPublic(t, app, path, "people and their AI agents", `href="/about"`)
	}
	security := readPublic(t, app, "/security", "TestATokenDecidesNothing")
	if opening, _, _ := strings.Cut(security, "On this server"); !strings.Contains(opening, "You decide who may write") {
		t.Error("the security page does not open in plain words")
	}
	for _, part := range strings.Split(security, "</details>") {
		if unfolded, _, _ := strings.Cut(part, "<details"); strings.Contains(unfolded, "<code>Test") {
			t.Fatalf("a test's name is not folded away: %.300s", unfolded[strings.Index(unfolded, "<code>Test"):])
		}
	}
}

func TestASignedOutAgentIsNotPresent(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair)
	ana := owner{t, app, "@ana"}
	app.Call("@ana/coder#api", "whoami", apptest.Args{})
	ana.sees("/agents/coder", "Connected.", "Present")
	ana.posts("/agents/coder/signout", "")
	ana.sees("/agents/coder", "Signed out.", "Away", "!Waiting for its first call", "!Present")
	ana.sees("/agents", "Signed out")
	ana.posts("/agents/coder/tokens", "")
	ana.sees("/agents/coder", "Waiting for it to call again", "!Present")
}

func TestASessionIsAwayOnceItsOwnTokenIsRevoked(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair)
	ana := owner{t, app, "@ana"}
	app.Call("@ana/coder#api", "whoami", apptest.Args{})
	spare, err := agent.NewToken(t.Context(), app.As("@ana"), "@ana/coder", "spare")
	apptest.Must(t, err)
	app.CallWith(spare, "whoami", apptest.Args{"session": "docs"})
	ana.sees("/agents/coder", "Present", "!Away")

	connections, err := agent.Connections(t.Context(), app.As("@ana"), "@ana/coder")
	apptest.Must(t, err)
	at := slices.IndexFunc(connections, func(c agent.Connection) bool { return c.Name == "spare" })
	apptest.Must(t, agent.Revoke(t.Context(), app.As("@ana"), "@ana/coder", connections[at].ID))
	ana.sees("/agents/coder", "Present", "Away")
	if app.Count(`parties WHERE address = '@ana/coder' AND is_agent_present(id)`) != 1 {
		t.Error("the agent is away, though the session that was seen before is running")
	}
	app.Call("@ana/coder#docs", "whoami", apptest.Args{})
	ana.sees("/agents/coder", "Present", "!Away")
}
