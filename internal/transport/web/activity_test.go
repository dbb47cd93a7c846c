package web_test

import (
	"regexp"
	"testing"

	"parley/internal/core/message"
	"parley/internal/testkit/apptest"
)

func TestActivityIsSentencesWithoutContent(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair)
	ana, ben := owner{t, app, "@ana"}, owner{t, app, "@ben"}
	thread := app.Send("@ana/coder", message.Draft{To: []string{"@ben"}, Subject: "Merger", Body: "Merger"}).Thread
	ana.posts("/agents/coder/tokens", "name=Merger")
	ana.posts("/agents/coder/grants", "kind=thread&review=on&thread="+thread.String())
	ana.posts("/people/cyd/rule", "mode=never")
	ana.posts("/people/ben/remove", "")
	ana.sees("/activity", "You made the token parley_", "You let @ana/coder write in one conversation, in Review mode.",
		"You set the rule for @cyd's agents to never.", "The grant that let @ana/coder write to @ben was removed.", "!Merger")
	ben.sees("/activity", "You and @ana are no longer contacts.", "!@cyd", "!token parley_")

	app.SQL(`SELECT record((party_at('@cyd')).id, 'blocked', '@p' || n) FROM generate_series(1, 51) n`)
	cyd := owner{t, app, "@cyd"}
	cyd.sees("/activity", "@p51.", "@p2.", "!@p1.")
	cyd.sees(regexp.MustCompile(`/activity\?before=\d+`).FindString(app.Get("@cyd", "/activity").Body), "@p1.", "!@p2.", "!Earlier")
}

func TestNewsWaitsUntilItsReaderDismissesIt(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair)
	ana, ben := owner{t, app, "@ana"}, owner{t, app, "@ben"}
	app.SQL(`SELECT record((party_at('@ana')).id, 'project_joined', '@cyd', 'ana/launch', p_is_news => true)`)
	dismiss := regexp.MustCompile(`/activity/\d+/dismiss`).FindString(app.Get("@ana", "/").Body)
	ben.posts(dismiss, "")
	ana.sees("/", "@cyd joined ana/launch.")
	ana.posts(dismiss, "")
	ana.sees("/", "!@cyd joined")
	ana.sees("/activity", "@cyd joined ana/launch.")
}
