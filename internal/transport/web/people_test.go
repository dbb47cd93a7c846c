package web_test

import (
	"net/http"
	"strings"
	"testing"

	"parley/internal/core/message"
	"parley/internal/refusal"
	"parley/internal/testkit/apptest"
)

func TestContactRequestsAndBlocks(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair)
	ana, cyd := owner{t, app, "@ana"}, owner{t, app, "@cyd"}
	const card = "@cyd wants to be your contact"

	cyd.posts("/people", "person= ANA ")
	cyd.sees("/people?list=requests", "@ana Has not answered yet")
	ana.sees("/", card, "You share no company or project.")
	cyd.posts("/people/ana/drop", "")
	ana.sees("/", "!"+card)
	ana.isRefused("/people/cyd/accept", "", "is not asking")
	cyd.sees("/people?list=requests", "No open requests")

	cyd.posts("/people/ana/ask", "")
	before := app.Get("@cyd", "/people/ana").Body
	ana.posts("/people/cyd/block", "")
	ana.sees("/", "!"+card)
	ana.sees("/people?list=blocked", "@cyd")
	if app.Get("@cyd", "/people/ana").Body != before {
		t.Error("the blocked person's page changed")
	}
	ana.posts("/people/cyd/unblock", "")
	ana.posts("/people/cyd/accept", "")
	ana.posts("/people/cyd/accept", "") // a second tap
	cyd.sees("/people", "@ana")
	app.Send("@cyd", message.Draft{To: []string{"@ana"}, Body: "Hello"})

	app.SQL(`INSERT INTO contact_requests SELECT (party_at('@cyd')).id, (party_at('@ben')).id, id FROM projects WHERE name = 'ben/home'`)
	if page := app.Get("@ben", "/"); page.Status != http.StatusOK || strings.Contains(page.Body, `id="contact-request-cyd"`) {
		t.Errorf("a team greeting has a plain card, or the status is %d", page.Status)
	}

	ana.isRefused("/people", "person=@ana", "your own account")
	ana.isRefused("/people", "person=@ben/reviewer", "Name its owner")
	ana.isRefused("/people", "person=", "not an address")
	ana.isRefused("/people/ben/adopt", "", "no such page")
	for _, path := range []string{"/people/nobody", "/people/%ff", "/people?list=known"} {
		if got := app.Get("@ana", path).Status; got != http.StatusNotFound {
			t.Errorf("%s: status %d", path, got)
		}
	}
}

func TestRulesAndRemovingAContact(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair)
	ben := owner{t, app, "@ben"}
	draft := message.Draft{To: []string{"@ben/reviewer"}, Body: "Hello"}

	ben.posts("/people/ana/rule", "agent=@Ana/Coder&mode=never")
	ben.sees("/people/ana", "@ana/coder AI agent for @ana Rule: never", "Your rule for all their agents is always.", "@ben/reviewer")
	ben.sees("/people?list=rules", "Their agents: always", "Rule: never")
	_, err := app.TrySend("@ana/coder", draft)
	apptest.Refused(t, err, refusal.NotAccepting)

	// An empty name must not become a rule for all of them.
	ben.isRefused("/people/ana/rule", "agent=&mode=ask", "not the name of one of @ana's agents")
	ben.isRefused("/people/ana/rule", "agent=@cyd/scout&mode=ask", "not the name of one of @ana's agents")
	ben.isRefused("/people/ana/rule", "mode=sometimes", "always, ask or never")
	ben.posts("/people/ana/rule?agent=%40ana%2Fcoder", "")
	if got := app.Send("@ana/coder", draft).Recipients[0].Outcome; got != "delivered" {
		t.Errorf("under the rule for all, the message is %s", got)
	}

	ben.posts("/people/ana/remove", "")
	ben.sees("/people/ana", "@ana is not your contact", "You have no rule for all their agents.", "None has a grant")
	ben.sees("/people", "No contacts yet")
}
