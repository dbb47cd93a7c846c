package project_test

import (
	"testing"

	"parley/internal/core/message"
	"parley/internal/core/project"
	"parley/internal/refusal"
	"parley/internal/testkit/apptest"
)

func TestRejectingAPostWhileItsSeatGoesLeavesNoUnreadMail(t *testing.T) {
	t.Parallel()
	const reviewer = "@ben/reviewer"
	app, ctx := apptest.Start(t, team), t.Context()
	ben := app.As("@ben")
	seat(t, app, "@ben", project.Seat{Agent: reviewer, Role: "speak", Review: true})
	held := app.Send(reviewer, message.Draft{Thread: post(app, "@ana", "Anyone?").Thread, Body: "Me"})
	p, err := project.Get(ctx, ben, launch)
	apptest.Must(t, err)

	departure, err := app.Store.Jobs.Begin(ctx)
	apptest.Must(t, err)
	defer func() { _ = departure.Rollback(ctx) }()
	_, err = departure.Exec(ctx, `SELECT drop_seat($1, $2)`, p.ID, app.As(reviewer).Party)
	apptest.Must(t, err)
	rejection := make(chan error, 1)
	go func() { rejection <- message.Reject(ctx, ben, held.ID, "No") }()
	apptest.Until(t, "the rejection waits", func() bool {
		return app.Count(`pg_locks JOIN pg_stat_activity USING (pid) WHERE NOT granted AND datname = current_database()`) > 0
	})
	apptest.Must(t, departure.Commit(ctx))

	err = <-rejection
	wantSame(t, "the unread count", app.Call(reviewer, "whoami", nil).Get("unread"), 0)
	apptest.Refused(t, err, refusal.NotFound)
}
