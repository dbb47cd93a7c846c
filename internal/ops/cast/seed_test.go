package cast_test

import (
	"strings"
	"testing"

	"parley/internal/ops/cast"
	"parley/internal/testkit/apptest"
	"parley/internal/testkit/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func TestABadCastSaysWhyAndStoresNothing(t *testing.T) {
	app := apptest.Start(t, "")
	seed := func(file string) error {
		people, err := cast.Parse([]byte(file))
		if err == nil {
			_, err = people.Seed(t.Context(), app.Store.Jobs, app.Store.Ring)
		}
		return err
	}
	const two = `{"people": [{"handle": "ana", "password": false, "agents": [{"handle": "coder"}]}, {"handle": "ben", "password": false}], `
	const launch = two + `"projects": [{"owner": "@ana", "handle": "launch", "seats": [`
	for _, c := range [][2]string{
		{`{`, "reading the cast"},
		{`{"people": []}`, `no "people"`},
		{`{"people": [{"handle": "ana", "agnets": []}]}`, "agnets"},
		{`{"people": [{"handle": "a b"}]}`, "not a handle"},
		{`{"people": [{"handle": "ana"}, {"handle": "ANA"}]}`, "@ana is taken"},
		{`{"people": [{"handle": "ana", "email": "nonsense"}]}`, "email"},
		{`{"people": [{"handle": "ana", "agents": [{"handle": "a"}, {"handle": "a"}]}]}`, "exists already"},
		{`{"people": [{"handle": "ana", "agents": [{"handle": "a", "policy": "ajar"}]}]}`, "A policy is"},
		{two + `"contacts": [["@ana", "@cyd"]]}`, "no person @cyd"},
		{two + `"contacts": [["@ana", "@ana"]]}`, "one account"},
		{two + `"contacts": [["@ana"]]}`, "contacts"},
		{two + `"grants": [{"agent": "@ana", "to": "@ben"}]}`, "no agent @ana"},
		{two + `"rules": [{"by": "@ben", "from": "@ana", "mode": "maybe"}]}`, `"maybe"`},
		{two + `"blocks": [{"by": "@ben", "who": "@ana/coder"}]}`, "no person @ana/coder"},
		{launch + `]}], "rules": [{"by": "@ben", "from": "ana/launch", "mode": "always"}]}`, "@ben is not a member of ana/launch"},
		{launch + `]}], "grants": [{"agent": "@ana/coder", "to": "ana/lunch"}]}`, "no project of that name"},
		{two + `"projects": [{"owner": "@ana", "handle": "home"}]}`, "exists already"},
		{two + `"projects": [{"owner": "@ben", "handle": "x", "seats": [{"agent": "@ana/coder"}]}]}`, "not a member"},
		{launch + `{"agent": "@ana/coder", "role": "shout"}]}]}`, `"shout"`},
		{launch + `{"agent": "@ana/coder"}, {"agent": "@ana/coder"}]}]}`, "two seats"},
	} {
		if err := seed(c[0]); err == nil || !strings.Contains(err.Error(), c[1]) || app.Count("accounts") > 0 {
			t.Fatalf("%s gave %v, want %q and no accounts", c[0], err, c[1])
		}
	}

	apptest.Must(t, seed("\uFEFF"+launch+`{"agent": " Ana/Coder ", "role": "Listen"}]}]}`+"\r\n"))
	if err := seed(`{"people": [{"handle": "cyd"}]}`); err == nil || app.Count("accounts") != 2 {
		t.Fatalf("seeding a used database gave %v", err)
	}
}
