package project_test

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"parley/internal/core/contact"
	"parley/internal/core/message"
	"parley/internal/core/project"
	"parley/internal/refusal"
	"parley/internal/testkit/apptest"
)

// wantUnreached takes each mention and some words of its reason in turn.
func wantUnreached(t *testing.T, sent message.Receipt, want ...string) {
	t.Helper()
	wantSame(t, fmt.Sprint("the number unreached, of ", sent.Unreached), len(sent.Unreached), len(want)/2)
	for i, got := range sent.Unreached {
		if got.Mention != want[2*i] || !strings.Contains(got.Why, want[2*i+1]) {
			t.Fatalf("unreached: got %v, want %q", got, want[2*i:2*i+2])
		}
	}
}

func TestAReplyInAProjectCannotBeForItsPosterAlone(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, team)
	sent := post(app, "@ana/coder", "a post")
	_, err := app.TrySend("@ben", message.Draft{ReplyTo: sent.ID, To: []string{"@ana/coder"}, Body: "just for you"})
	wantSame(t, "refused as another audience", refusal.Is(err, refusal.Invalid), true)
	wantSame(t, "threads with recipients", app.Count(`threads WHERE addresses <> '{}' OR parties <> '{}'`), 0)
}

func TestAllReachesEveryMemberAndSeat(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, team)
	seat(t, app, "@ben", project.Seat{Agent: "@ben/reviewer", Role: "listen"})
	apptest.Must(t, project.Invite(t.Context(), app.As("@ana"), launch, "@cyd"))
	wantUnreached(t, post(app, "@ana/coder", "`@all` and @ben"), "@all", "backticks")
	sent := post(app, "@ana/coder", "@ALL, freeze")
	wantUnreached(t, sent)
	wantSame(t, "recipients", len(sent.Recipients), 3)
	wantInbox(t, app, "@ana", "@ALL, freeze")
	wantInbox(t, app, "@ben", "`@all` and @ben", "@ALL, freeze")
	wantInbox(t, app, "@ben/reviewer", "@ALL, freeze")
	for _, other := range []string{"@ana/coder", "@ana/docs", "@cyd"} {
		wantInbox(t, app, other)
	}

	// The first release gave out the handle.
	app.SQL(`UPDATE parties SET address = '@all' WHERE address = '@ben'`)
	wantSame(t, "where someone has the handle", post(app, "@ana/coder", "only for @all").Recipients, "[{@all delivered    {}}]")
	wantInbox(t, app, "@ben/reviewer", "@ALL, freeze")
}

func TestAMentionThatReachesNobodyIsListed(t *testing.T) {
	t.Parallel()
	app, ctx := apptest.Start(t, team), t.Context()
	draft := message.Draft{Project: launch, Key: "k", Body: "@ben/reveiwer @ana/docs @cyd @ben @ana/coder `@ben` `@ben/reviewer` `@Override`\n```\n@cyd/scout\n```"}
	for range 2 { // a retry is told the same
		wantUnreached(t, app.Send("@ana/coder", draft),
			"@ben/reveiwer", "Did you mean @ben/reviewer?", "@ana/docs", "no seat", "@cyd", "not a member", "@ben/reviewer", "backticks")
	}
	wantInbox(t, app, "@ben/reviewer")
	direct := app.Send("@ana/coder", message.Draft{To: []string{"@ana"}, Body: "@ana, cc @ben, about @param and `@cyd`"})
	wantUnreached(t, direct, "@ben", "not in this thread")
	wantUnreached(t, app.Send("@ana", message.Draft{ReplyTo: direct.ID, Body: "@ana/coder, @ana/docs, @all"}), "@ana/docs", "not in this thread")

	var many strings.Builder
	for i := range 25 {
		fmt.Fprintf(&many, "@nobody%d ", i)
	}
	result := app.Call("@ana/coder", "post_message", apptest.Args{"project": launch, "body": many.String()})
	wantSame(t, "a long list", result.Get("[unreached.#,unreached.0.mention,more_unreached]").Raw, `[20,"@nobody0",5]`)

	const both = "@ben and @ben/reviewer"
	apptest.Must(t, contact.SetRule(ctx, app.As("@ben"), "@ana/coder", "never"))
	wantUnreached(t, post(app, "@ana/coder", both))
	apptest.Must(t, contact.SetBlock(ctx, app.As("@ben"), "@ana", true))
	wantUnreached(t, post(app, "@ana", both))
	wantUnreached(t, post(app, "@ben/reviewer", "@ana")) // an owner's blocks are not their agent's to know
	wantUnreached(t, post(app, "@ben", "@ana"), "@ana", "You have blocked")
	wantSame(t, "what an outsider's composer shows", app.Post("@cyd", "/mentions", url.Values{"project": {launch}, "body": {"@ana/docs"}}).Body, "")

	apptest.Must(t, contact.SetBlock(ctx, app.As("@ben"), "@ana", false))
	apptest.Must(t, app.As("@ana").DB.Call(ctx, nil, "set_suspended('@ben', true)"))
	suspended := post(app, "@ana", both+", and @all")
	wantUnreached(t, suspended, "@ben", "cannot get messages", "@ben/reviewer", "cannot get messages")
	wantSame(t, "recipients beside a suspended account", suspended.Recipients, "[{@ana/coder delivered    {}}]")
}

func TestASessionMentionReachesThatSessionAlone(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, team)
	const api, docs = "@ana/coder#api", "@ana/coder#docs"
	for _, session := range []string{api, docs, "@ana/docs#notes", "@ben/reviewer#main"} {
		wantInbox(t, app, session)
	}
	wantUnreached(t, post(app, "@ana", "1 @ana/coder#API."))
	wantUnreached(t, post(app, api, "2 @ana/coder#docs"))
	wantUnreached(t, post(app, "@ana", "3 @ana/coder#docs @ana/coder#api"), api, "one session")
	wantUnreached(t, post(app, "@ana", "@ana/coder#typo @ben/reviewer#main @ben/reviewer#typo"),
		"@ana/coder#typo", "no session", "@ben/reviewer#main", "own account", "@ben/reviewer#typo", "own account")

	seat(t, app, "@ana", project.Seat{Agent: "@ana/docs", Role: "speak", Review: true})
	held := post(app, "@ana/docs#notes", "4 @ana/coder#docs")
	_, err := message.Approve(t.Context(), app.As("@ana"), held.ID, message.Approval{Edit: &message.Edit{Body: "4 @ana/coder#api"}})
	apptest.Must(t, err)

	wantInbox(t, app, api, "1 @ana/coder#API.", "4 @ana/coder#api")
	wantInbox(t, app, docs, "2 @ana/coder#docs", "3 @ana/coder#docs @ana/coder#api")
	wantInbox(t, app, "@ben/reviewer#main")
}
