package project_test

import (
	"testing"

	"github.com/google/uuid"

	"parley/internal/core/contact"
	"parley/internal/core/message"
	"parley/internal/core/project"
	"parley/internal/refusal"
	"parley/internal/testkit/apptest"
)

func TestMentions(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, team)
	for _, text := range []string{
		"no mention", "an unknown @word and @ben/nobody", "```\n@ben/reviewer\n```", "`@ben/reviewer`", "mail@ben/reviewer",
		"outside the project: @cyd, @cyd/scout and @ana/docs",
	} {
		post(app, "@ana", text)
	}
	mentions := []string{"@ben/reviewer!!", "(@Ben/Reviewer, @ben/reviewer)", "**@ben/reviewer** and @ben"}
	for _, text := range mentions {
		post(app, "@ana/coder", text)
	}
	wantInbox(t, app, "@ben/reviewer", mentions...)
	wantInbox(t, app, "@ben", mentions[2])
	for _, outsider := range []string{"@cyd", "@cyd/scout", "@ana/docs"} {
		wantSame(t, "copies for "+outsider, app.Count("copies WHERE party_id = $1", app.As(outsider).Party), 0)
	}
	wantSame(t, "the relation", app.Inbox("@ben/reviewer")[0].Label.Relation, "project")
}

func TestFollowingAndMuting(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, team)
	thread := post(app, "@ana", "before it posts").Thread
	reply := func(voice, body string) { app.Send(voice, message.Draft{Thread: thread, Body: body}) }
	reply("@ben/reviewer", "its own")
	reply("@ana", "after it posts")
	app.Call("@ben/reviewer", "mark_messages", apptest.Args{"ids": []uuid.UUID{thread}, "as": "muted"})
	reply("@ana", "while muted")
	reply("@ana", "muted, @ben/reviewer")
	post(app, "@ana", "another thread")
	seat(t, app, "@ben", project.Seat{Agent: "@ben/reviewer", Role: "speak", FollowsAll: true})
	post(app, "@ana", "followed")
	post(app, "@ben/reviewer", "its own again")
	wantInbox(t, app, "@ben/reviewer", "after it posts", "muted, @ben/reviewer", "followed")
}

func TestPositionsDoNotTellHowManyAPostReached(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, team)
	sent := post(app, "@ana/coder", "for @ana, @ben and @ben/reviewer")
	wantSame(t, "copies whose position is the clock's", app.Count(
		`copies WHERE message_id = $1 AND abs(position - extract(epoch FROM delivered_at) * 1e6) < 2`, sent.ID), 4)
}

func TestBlocksAndNeverRulesKeepPostsOutOfInboxes(t *testing.T) {
	t.Parallel()
	app, ctx := apptest.Start(t, team), t.Context()
	ben := app.As("@ben")
	seat(t, app, "@ben", project.Seat{Agent: "@ben/reviewer", Role: "speak", FollowsAll: true})
	apptest.Must(t, contact.SetRule(ctx, ben, "@ana/coder", "never"))
	post(app, "@ana/coder", "never, @ben/reviewer")
	post(app, "@ana", "its owner may")
	apptest.Must(t, contact.SetBlock(ctx, ben, "@ana", true))
	blocked := post(app, "@ana", "blocked, @ben/reviewer and @ben")
	wantInbox(t, app, "@ben/reviewer", "its owner may")
	wantInbox(t, app, "@ben")
	_, err := message.Get(ctx, ben, blocked.ID) // every member still reads every thread
	apptest.Must(t, err)
}

func TestListeningAndReviewedSeats(t *testing.T) {
	t.Parallel()
	app, ctx := apptest.Start(t, team), t.Context()
	ben, thread := app.As("@ben"), post(app, "@ana", "opening").Thread
	listening := project.Seat{Agent: "@ben/reviewer", Role: "listen"}
	seat(t, app, "@ben", listening)
	for _, args := range []apptest.Args{{"project": launch, "body": "x"}, {"thread": thread, "body": "x"}} {
		wantSame(t, "a listener's post", app.TryCall("@ben/reviewer", "post_message", args).Get("error.code"), "listen_only")
	}

	seat(t, app, "@ben", project.Seat{Agent: "@ben/reviewer", Role: "speak", Review: true})
	held, stopped := post(app, "@ben/reviewer", "held for @ana/coder"), post(app, "@ben/reviewer", "stopped")
	_, err := message.Get(ctx, app.As("@ana"), held.ID)
	apptest.Refused(t, err, refusal.NotFound)
	wantInbox(t, app, "@ana/coder")
	wantSame(t, "threads that others see", app.Call("@ana/coder", "list_threads", apptest.Args{"project": launch}).Get("threads.#"), 1)
	_, err = message.Approve(ctx, ben, held.ID, message.Approval{})
	apptest.Must(t, err)
	wantInbox(t, app, "@ana/coder", "held for @ana/coder")

	seat(t, app, "@ben", listening)
	_, err = message.Approve(ctx, ben, stopped.ID, message.Approval{})
	apptest.Refused(t, err, "listen_only")
}

// postCost is the rows that a post with one mention stores, and the rows that choosing its audience reads.
func postCost(t *testing.T, app *apptest.App) (stored, read int) {
	t.Helper()
	sent := post(app, "@ana/coder", "for @ben/reviewer")
	stored = app.Count("message_keys WHERE message_id = $1", sent.ID) + app.Count("copies WHERE message_id = $1", sent.ID) +
		app.Count("participants WHERE thread_id = $1", sent.Thread)
	tx, err := app.Store.Jobs.Begin(t.Context())
	apptest.Must(t, err)
	defer tx.Rollback(t.Context()) //nolint:errcheck // it changes nothing
	rowsRead := func() (n int) {
		apptest.Must(t, tx.QueryRow(t.Context(), `SELECT sum(seq_tup_read + idx_tup_fetch) FROM pg_stat_xact_user_tables`).Scan(&n))
		return n
	}
	_, err = tx.Exec(t.Context(), `SET LOCAL enable_seqscan = off; SET LOCAL enable_bitmapscan = off`) // as for the serving role
	apptest.Must(t, err)
	before := rowsRead()
	_, err = tx.Exec(t.Context(), `SELECT project_audience(s, t.project_id, t.id, '{@ben/reviewer}') FROM threads t, as_caller($1) s WHERE t.id = $2`,
		app.As("@ana/coder").Party, sent.Thread)
	apptest.Must(t, err)
	return stored, rowsRead() - before
}

func TestPostCostsTheSameHoweverManyMembers(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, team)
	storedFew, readFew := postCost(t, app)
	app.SQL(`SELECT create_account(n, 'm' || n, false, $1, '', -n, ''), add_agent(n, '@m' || n || '/a', 'contacts') FROM generate_series(1, 200) n`, app.Store.Ring.Current())
	app.SQL(`INSERT INTO project_members (project_id, account_id, wrapped_key, joined_at) SELECT id, n, '', now() FROM projects, generate_series(1, 200) n WHERE name = $1`, launch)
	app.SQL(`INSERT INTO seats (project_id, agent_id, account_id, role) SELECT p.id, a.id, a.account_id, 'speak' FROM projects p, parties a WHERE p.name = $1 AND a.address LIKE '@m%/a'`, launch)
	storedMany, readMany := postCost(t, app)
	if readFew == 0 || storedMany != storedFew || readMany > readFew+5 {
		t.Fatalf("with 2 members a post stores %d rows and reads %d; with 202, %d and %d", storedFew, readFew, storedMany, readMany)
	}
}
