package web_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"testing"

	"parley/internal/core/message"
	"parley/internal/ops/cast"
	"parley/internal/testkit/apptest"
)

// crowdedAccount gives @ana agents, and contacts to whom each of those agents has a grant.
func crowdedAccount(t testing.TB, agents, contacts int) *apptest.App {
	c := cast.Cast{People: []cast.Person{{Handle: "ana", Password: new(false)}}}
	for i := range agents {
		c.People[0].Agents = append(c.People[0].Agents, cast.Agent{Handle: fmt.Sprintf("a%03d", i)})
	}
	for i := range contacts {
		handle := fmt.Sprintf("p%04d", i)
		c.People = append(c.People, cast.Person{Handle: handle, Password: new(false)})
		c.Contacts = append(c.Contacts, [2]string{"ana", handle})
		c.Rules = append(c.Rules, cast.Rule{By: "ana", From: handle, Mode: "ask"})
	}
	file, err := json.Marshal(c)
	apptest.Must(t, err)
	app := apptest.Start(t, string(file))
	app.SQL(`INSERT INTO grants (account_id, agent_id, kind, person_id)
		SELECT p.account_id, p.id, 'person', c.other_id FROM parties p JOIN contacts c USING (account_id) WHERE p.policy IS NOT NULL`)
	return app
}

func TestOwnersListsFilterAndPage(t *testing.T) {
	t.Parallel()
	ana := owner{t, crowdedAccount(t, 7, 51), "@ana"}
	ana.sees("/people", "@p0000", "@p0049", "!@p0050", "More contacts")
	ana.sees("/people?page=2", "@p0050", "!@p0049", "!More contacts", "Previous contacts")
	ana.sees("/people?list=rules&q=+@P005", "@p0050", "!@p0005")
	ana.sees("/people?q=%25", "No contacts match")
	ana.sees("/agents/a000?page=2", "@p0020", "@p0039", "!@p0019", "!@p0040")
	ana.sees("/agents/a000?q=p0050", "@p0050", "!@p0000")
	ana.sees("/reach", "a005", "!a006", "@p0009", "!@p0010", "!Anyone else")
	ana.sees("/reach?page=6&agents-page=2", "a006", "!a005", "@p0050", "Anyone else")
}

// BenchmarkOwnerPages loads the pages of an account with 100 agents, 1,000 contacts and 100,000 grants.
func BenchmarkOwnerPages(b *testing.B) {
	app := crowdedAccount(b, 100, 1000)
	for _, path := range []string{"/agents", "/agents/a050", "/people", "/people?list=rules&page=20", "/people/p0500", "/reach", "/reach?q=p05&agents=a05", "/activity"} {
		b.Run(path[1:], func(b *testing.B) {
			for b.Loop() {
				if got := app.Get("@ana", path).Status; got != http.StatusOK {
					b.Fatalf("status %d", got)
				}
			}
		})
	}
}

// BenchmarkTeamOverview loads the overview of 1,000 agents that each have a session and unread mail.
func BenchmarkTeamOverview(b *testing.B) {
	app := crowdedAccount(b, 1000, 0)
	for i := range 1000 {
		address := fmt.Sprintf("@ana/a%03d", i)
		app.Call(address, "set_status", apptest.Args{"status": "Working"})
		app.Send("@ana", message.Draft{To: []string{address}, Body: "Hello"})
	}
	for _, path := range []string{"/people", "/agents", "/agents?show=stuck", "/agents/a500"} {
		b.Run(path[1:], func(b *testing.B) {
			for b.Loop() {
				if got := app.Get("@ana", path).Status; got != http.StatusOK {
					b.Fatalf("status %d", got)
				}
			}
		})
	}
}
