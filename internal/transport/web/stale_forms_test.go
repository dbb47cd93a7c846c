package web_test

import (
	"testing"

	"parley/internal/core/message"
	"parley/internal/testkit/apptest"
)

func TestAddingNeverLoosensAndChangingNeverAdds(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, mailCast)
	post := func(path string) apptest.Response { return app.Post("@ana", path, nil) }
	has := func(want int, rows string) {
		t.Helper()
		if got := app.Count(rows); got != want {
			t.Errorf("%s: %d rows, want %d", rows, got, want)
		}
	}
	thread := app.Send("@ben", message.Draft{To: []string{"@ana/coder"}, Body: "Hello"}).Thread.String()
	for _, grant := range []string{"kind=person&person=cyd", "kind=replies", "kind=thread&thread=" + thread} {
		post("/agents/coder/grants?" + grant)
		post("/agents/coder/grants?review=on&" + grant)
		post("/agents/coder/grants?" + grant)
	}
	has(4, "grants WHERE review")

	// Accepting a request offers a grant for its thread, which this agent has already.
	app.SQL(`INSERT INTO rules (account_id, source_id, mode) VALUES ($1, $2, 'ask')`, app.As("@ana").Account, app.As("@cyd").Account)
	first := app.Send("@cyd/scout", message.Draft{To: []string{"@ana/coder"}, Body: "First"})
	post("/messages/" + first.ID.String() + "/answer?answer=once")
	post("/agents/coder/grants?review=on&kind=thread&thread=" + first.Thread.String())
	post("/messages/" + app.Send("@cyd/scout", message.Draft{Thread: first.Thread, Body: "Second"}).ID.String() + "/answer?answer=once&grant=on")
	has(5, "grants WHERE review")

	post("/agents/coder/grants/replies/remove")
	post("/agents/coder/grants?exists=on&kind=replies")
	has(0, "grants WHERE kind = 'replies'")

	const seat = "/projects/ana/launch/seats?agent=@ana/coder&role=speak"
	post(seat + "&exists=on&review=on")
	refused := post(seat)
	has(1, "seats WHERE review")
	post("/projects/ana/launch/seats/coder/remove")
	post(seat + "&exists=on")
	has(0, "seats WHERE project_id = (SELECT id FROM projects WHERE name = 'ana/launch')")

	app.SQL(`INSERT INTO contact_requests (from_id, to_id, project_id) SELECT $1, $2, id FROM projects WHERE name = 'ana/launch'`, app.As("@cyd").Account, app.As("@ana").Account)
	post("/newcomers/cyd/welcome?contact=on&accept_agents=on")
	has(0, "contact_requests")
	has(1, "rules WHERE mode = 'ask'")
	mustRead(t, refused, "@ana/coder already has a seat here")
}
