package web_test

import (
	"fmt"
	"html"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"parley/internal/core/agent"
	"parley/internal/core/message"
	"parley/internal/refusal"
	"parley/internal/testkit/apptest"
)

// owner uses the website as one person.
type owner struct {
	*testing.T
	app     *apptest.App
	address string
}

var pageMarkup = regexp.MustCompile(`(<[^>]*>|\s)+`)

// read returns the words of a page that must load.
func (o owner) read(path string) string {
	o.Helper()
	page := o.app.Get(o.address, path)
	if page.Status != http.StatusOK {
		o.Fatalf("%s: status %d: %s", path, page.Status, page.Body)
	}
	return html.UnescapeString(pageMarkup.ReplaceAllString(page.Body, " "))
}

// sees checks a page's words. One that starts with "!" must be absent.
func (o owner) sees(path string, texts ...string) {
	o.Helper()
	page := o.read(path)
	for _, text := range texts {
		if words, absent := strings.CutPrefix(text, "!"); strings.Contains(page, words) == absent {
			o.Errorf("%s: want %q in:\n%s", path, text, page)
		}
	}
}

// posts sends a form, written as a query, that must succeed.
func (o owner) posts(path, form string) apptest.Response {
	o.Helper()
	values, err := url.ParseQuery(form)
	apptest.Must(o, err)
	response := o.app.Post(o.address, path, values)
	if response.Status >= 300 {
		o.Fatalf("%s %s: status %d: %s", path, form, response.Status, response.Body)
	}
	return response
}

func (o owner) isRefused(path, form, why string) {
	o.Helper()
	values, err := url.ParseQuery(form)
	apptest.Must(o, err)
	if got := o.app.Post(o.address, path, values); got.Status/100 != 4 || !strings.Contains(got.Body, why) {
		o.Errorf("%s %s: status %d, %q; want a refusal with %q", path, form, got.Status, got.Body, why)
	}
}

func TestAgentTokensAndConnections(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair)
	ana, ben := owner{t, app, "@ana"}, owner{t, app, "@ben"}
	if to := ana.posts("/agents", "handle= @Ana/Docs ").Header.Get("HX-Redirect"); to != "/agents/docs" {
		t.Fatalf("went to %q", to)
	}
	ana.sees("/agents?q=docs", "@ana/docs", "Not connected", "!@ana/coder Contacts")
	ana.sees("/agents/docs", "Waiting for its first call", "parley connect claude", app.Address+"/mcp", "ana/home")

	newToken := func(form string) string {
		return regexp.MustCompile(`parley_\w{20,}`).FindString(ana.posts("/agents/docs/tokens", form).Body)
	}
	first, second := newToken("name=<b>CI</b>"), newToken("")
	works := func(token string) bool { return app.CallWith(token, "whoami", apptest.Args{}).Status == http.StatusOK }
	if !works(first) || !works(second) {
		t.Fatal("a new token does not work")
	}
	ana.sees("/agents/docs", "Connected.", "<b>CI</b>", "last used", "!"+first)
	ana.sees("/agents?q=docs", "Active")

	connections, err := agent.Connections(t.Context(), app.As("@ana"), "@ana/docs")
	apptest.Must(t, err)
	revoke := fmt.Sprint("/connections/", connections[1].ID, "/revoke")
	ben.isRefused("/agents/docs"+revoke, "", "no such agent")
	ben.posts("/agents/reviewer"+revoke, "")
	if !works(first) {
		t.Fatal("another owner revoked the token")
	}
	ana.posts("/agents/docs"+revoke, "")
	if works(first) || !works(second) {
		t.Fatal("revoking did not end exactly one token")
	}
	ana.posts("/agents/docs/signout", "")
	if works(second) || !works(app.Tokens["@ana/coder"]) {
		t.Fatal("signing out did not end exactly this agent's tokens")
	}

	ana.isRefused("/agents", "handle=docs", "exists already")
	ana.isRefused("/agents", "handle=two words", "letters, digits and hyphens")
	ana.isRefused("/agents", "handle=@ben/docs", "not a handle")
	ana.isRefused("/agents/docs/tokens", "name="+strings.Repeat("x", 81), "the limit is 80")
	ana.isRefused("/agents/docs/connections/x/revoke", "", "no such connection")
	ana.isRefused("/agents/docs/policy", "policy=all", "open, company, contacts or closed")
	for _, path := range []string{"/agents/reviewer", "/agents/%00", "/agents?page=0", "/agents?page=99999999999999999999"} {
		if got := app.Get("@ana", path).Status; got != http.StatusNotFound {
			t.Errorf("%s: status %d", path, got)
		}
	}
}

func TestGrantsOfEachKindGovernSends(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, `{"people": [
		{"handle": "ana", "password": false, "email": "ana@acme.example", "agents": [{"handle": "coder"}]},
		{"handle": "ben", "password": false, "email": "ben@acme.example", "agents": [{"handle": "reviewer"}]},
		{"handle": "cyd", "password": false, "agents": [{"handle": "scout"}]}]}`)
	ana, cyd := owner{t, app, "@ana"}, owner{t, app, "@cyd"}
	cyd.sees("/agents/scout", "Off, because your account has no verified work email.")
	cyd.isRefused("/agents/scout/grants", "kind=company", "verified work email")

	ana.posts("/agents/coder/policy", "policy=open")
	ana.sees("/agents/coder", "Its policy is Open.", "acme.example")
	thread := app.Send("@ben", message.Draft{To: []string{"@ana/coder"}, Subject: "Totals", Body: "Cents?"}).Thread
	ben := fmt.Sprint(app.As("@ben").Account)
	for target, form := range map[string]string{
		ben: "kind=person&person= BEN ", "company": "kind=company", "replies": "kind=replies", thread.String(): "kind=thread&thread=" + thread.String(),
	} {
		for _, step := range [][2]string{{"&review=on", "held"}, {"&exists=on", "sent"}, {"&exists=on&review=on", "held"}} {
			review, want := step[0], step[1]
			ana.posts("/agents/coder/grants", form+review)
			if got := app.Send("@ana/coder", message.Draft{Thread: thread, Body: form + review}).State; got != want {
				t.Errorf("%s%s: the message is %s", form, review, got)
			}
		}
		if page := app.Get("@ana", "/agents/coder").Body; !strings.Contains(page, "/grants/"+target+"/remove") {
			t.Errorf("%s is not listed", form)
		}
		ana.posts("/agents/coder/grants/"+target+"/remove", "")
		_, err := app.TrySend("@ana/coder", message.Draft{Thread: thread, Body: "After " + form})
		apptest.Refused(t, err, refusal.NoGrant)
	}
	ana.isRefused("/agents/coder/grants", "kind=person&person=@nobody", "Nobody has the address")
	ana.isRefused("/agents/coder/grants", "kind=person&person=@ben/reviewer", "Name its owner, @ben")
	ana.isRefused("/agents/coder/grants", "kind=thread&thread=x", "no such conversation")
	ana.isRefused("/agents/coder/grants", "kind=", "A grant names")
	ana.isRefused("/agents/coder/grants/%00/remove", "", "cannot be stored")
}

func TestUsageCountsByHourAndConversation(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair)
	ana := owner{t, app, "@ana"}
	ana.sees("/agents/coder", "It sent nothing in the past 24 hours.", "0 of 2000 messages")
	start := message.Draft{To: []string{"@ben"}, Body: "Start"}
	for _, hours := range []int{3, 25} {
		old := app.Send("@ana/coder", start)
		app.SQL(`UPDATE copies SET position = position - $2::bigint * 3600000000 WHERE message_id = $1`, old.ID, hours)
	}
	app.SQL(`UPDATE meters SET minute = minute - 61`)
	ana.sees("/agents/coder", "0 of 2000 messages")
	app.Send("@ana/coder", start)
	app.Send("@ana/coder", message.Draft{Thread: app.Send("@ana/coder", start).Thread, Body: "Again"})
	ana.sees("/agents/coder", "It sent 4 messages in the past 24 hours: at most 3 in an hour, and at most 2 an hour in one conversation.",
		"3 to 4 hours ago: 1 message", "2 of 120 messages", "3 of 2000 messages")
}
