package web_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/url"
	"slices"
	"strings"
	"testing"

	"parley/internal/core/message"
	"parley/internal/ops/cast"
	"parley/internal/owner/reach"
	"parley/internal/refusal"
	"parley/internal/server"
	"parley/internal/testkit/apptest"
)

var reachMine = []string{"@ana", "@ana/open", "@ana/company", "@ana/contacts", "@ana/closed"}

// reachCast gives @ana random choices about nine people, and none about @colleague and @outsider.
// The others stand in nobody's way. ends maps each end in the picture to someone whom it stands for.
func reachCast(random *rand.Rand) (file string, ends map[string]string) {
	ana := cast.Person{Handle: "ana", Email: "ana@acme.example", Password: new(false)}
	for _, address := range reachMine[1:] {
		ana.Agents = append(ana.Agents, cast.Agent{Handle: address[5:], Policy: address[5:]})
	}
	c := cast.Cast{People: []cast.Person{ana}, Grants: []cast.Grant{
		{Agent: "@ana/open", To: "company", Review: true}, {Agent: "@ana/company", To: "company"}, {Agent: "@ana/contacts", To: "replies"},
	}}
	add := func(handle string, colleague bool) {
		person := cast.Person{Handle: handle, Password: new(false), Agents: []cast.Agent{{Handle: "named"}, {Handle: "other"}}}
		if colleague {
			person.Email = handle + "@acme.example"
		}
		c.People = append(c.People, person)
		c.Grants = append(c.Grants, cast.Grant{Agent: handle + "/named", To: "@ana"}, cast.Grant{Agent: handle + "/other", To: "@ana"})
	}
	add("colleague", true)
	add("outsider", false)
	ends = map[string]string{"company": "@colleague", "company/*": "@colleague/other", "anyone": "@outsider", "anyone/*": "@outsider/other"}
	for i := range 9 {
		person := fmt.Sprint("@p", i)
		add(person[1:], random.IntN(2) == 0)
		ends[person], ends[person+"/*"], ends[person+"/named"] = person, person+"/other", person+"/named"
		if random.IntN(2) == 0 {
			c.Contacts = append(c.Contacts, [2]string{"@ana", person})
		}
		if i == 0 {
			c.Blocks = append(c.Blocks, cast.Block{By: "@ana", Who: person})
		}
		for _, agent := range reachMine[1:] {
			if random.IntN(2) == 0 {
				c.Grants = append(c.Grants, cast.Grant{Agent: agent, To: person, Review: random.IntN(2) == 0})
			}
		}
		for source, mode := range map[string]int{person: i % 4, person + "/named": i / 2 % 4} {
			if mode > 0 {
				c.Rules = append(c.Rules, cast.Rule{By: "@ana", From: source, Mode: []string{"always", "ask", "never"}[mode-1]})
			}
		}
	}
	// Between them, the two projects give @p4 a rule that is lenient and one that is strict.
	c.Projects = []cast.Project{{Owner: "@ana", Handle: "x", Members: []string{"@p1", "@p4", "@p8"}}, {Owner: "@p4", Handle: "y", Members: []string{"@ana", "@p3"}}}
	c.Grants = append(c.Grants, cast.Grant{Agent: "@ana/closed", To: "ana/x"}, cast.Grant{Agent: "@ana/contacts", To: "ana/x"}, cast.Grant{Agent: "@ana/closed", To: "p4/y", Review: true})
	c.Rules = append(c.Rules, cast.Rule{By: "@ana", From: "ana/x", Mode: "always"}, cast.Rule{By: "@ana", From: "p4/y", Mode: "ask"})
	encoded, _ := json.Marshal(c)
	return string(encoded), ends
}

func reallySend(t *testing.T, app *apptest.App, from, to string) string {
	receipt, err := app.TrySend(from, message.Draft{To: []string{to}, Body: "Hello"})
	switch {
	case refusal.Is(err, refusal.NoGrant):
		return "no_grant"
	case refusal.Is(err, refusal.NotAccepting):
		return "refused"
	}
	apptest.Must(t, err)
	return receipt.Recipients[0].Outcome
}

func TestReachAgreesWithSendsAndKeepsOthersChoicesPrivate(t *testing.T) {
	t.Parallel()
	file, ends := reachCast(rand.New(rand.NewPCG(1, 2)))
	app := apptest.Start(t, file, func(s *server.Settings) { s.HourlyStrangers = 1000 })
	var theirs []string
	for end := range ends {
		theirs = append(theirs, end)
	}
	slices.Sort(theirs)
	pairs := func() []reach.Pair {
		rows, err := reach.Between(t.Context(), app.As("@ana"), reachMine, theirs)
		apptest.Must(t, err)
		return slices.Concat(rows...)
	}

	told, causes := pairs(), map[string]bool{}
	for _, p := range told {
		out, in := reallySend(t, app, p.Mine, ends[p.Theirs]), reallySend(t, app, ends[p.Theirs], p.Mine)
		outAnswer := map[string]reach.Answer{"delivered": reach.Yes, "pending": reach.Yes, "held": reach.Waits, "refused": reach.No, "no_grant": reach.No}[out]
		inAnswer := map[string]reach.Answer{"delivered": reach.Yes, "pending": reach.Waits, "refused": reach.No}[in]
		if p.Writing().Answer != outAnswer || out != "held" && out != p.Out.Outcome || p.Hearing().Answer != inAnswer {
			t.Errorf("%+v says %q and %q, but the sends were %s and %s", p, p.Writing().Sentence, p.Hearing().Sentence, out, in)
		}
		causes[p.Out.Cause], causes[p.In.Cause], causes[p.Out.CoveredBy] = true, true, true
	}
	for _, cause := range strings.Split("no_grant,closed_agent,contacts,policy,not_contacts,not_yet_accepted,block,rule,agent_rule,project_rule,person,project,company,replies", ",") {
		if !causes[cause] {
			t.Errorf("the cast never brings about %s", cause)
		}
	}

	pages := func() (all string) {
		for _, path := range []string{"/reach", "/reach?q=outsider", "/reach/why?mine=@ana/open&theirs=@p1/*", "/people/p1", "/people"} {
			all += owner{t, app, "@ana"}.read(path) + app.Get("@ana", path).Body
		}
		return all
	}
	const others = `(SELECT id FROM accounts WHERE handle <> 'ana')`
	for _, choice := range []string{
		`INSERT INTO rules SELECT id, (party_at('@ana')).id, 'always' FROM ` + others + ` o`,
		`UPDATE rules SET mode = 'ask' WHERE account_id IN ` + others,
		`INSERT INTO rules SELECT o.id, p.id, 'never' FROM ` + others + ` o, parties p WHERE p.address LIKE '@ana/%'`,
		`SELECT put_project_rule(account_id, project_id, 'never') FROM project_members WHERE account_id IN ` + others,
		`UPDATE parties SET policy = 'open' WHERE policy IS NOT NULL AND account_id IN ` + others,
		`UPDATE parties SET policy = 'closed' WHERE policy IS NOT NULL AND account_id IN ` + others,
		`UPDATE grants SET review = true WHERE account_id IN ` + others,
		`DELETE FROM grants WHERE account_id IN ` + others,
		`INSERT INTO blocks SELECT id, (party_at('@ana')).id FROM ` + others + ` o`,
		`UPDATE accounts SET suspended_at = now() WHERE id IN ` + others,
	} {
		before := pages()
		app.SQL(choice)
		if !slices.Equal(pairs(), told) || pages() != before {
			t.Fatalf("@ana is shown something else after: %s", choice)
		}
	}
}

func TestReachExplainsAndLinks(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair)
	ana := owner{t, app, "@ana"}
	why := func(mine, theirs string) string {
		return "/reach/why?" + url.Values{"mine": {mine}, "theirs": {theirs}}.Encode()
	}
	ana.posts("/agents/coder/grants", "kind=person&person=ben&review=on")
	ana.posts("/people/ben/rule", "agent=reviewer&mode=ask")
	ana.sees(why("@ana/coder", "@ben"), "Waits for your review: the grant to @ben is in Review mode.", "Reaches the inbox: you and @ben are contacts.")
	ana.sees(why("@ana", "@ben/*"), "Reaches the inbox: your rule for @ben's agents is always.")
	ana.sees(why("@ana", "@ben/reviewer"), "Waits in your requests: your rule for @ben/reviewer is ask.")
	ana.sees(why("@ana/coder", "anyone/*"), "Refused: @ana/coder has no grant that covers them.", "Add a grant")
	ana.sees("/reach", "@ben their agents /reviewer Anyone else", "!@cyd")
	ana.sees("/reach?q=@Cyd", "@cyd their agents", "!@ben")
	for _, path := range []string{why("@ben/reviewer", "@cyd"), why("@ben", "@cyd"), why("@ana", "@ana/coder"), why("@ana", "@nobody/*"), why("@ana", "company/x"), why("", "\x00")} {
		if got := app.Get("@ana", path); got.Status/100 != 4 {
			t.Errorf("%s: status %d: %s", path, got.Status, got.Body)
		}
	}
}
