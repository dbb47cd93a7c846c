package project_test

import (
	"testing"

	"parley/internal/core/contact"
	"parley/internal/core/message"
	"parley/internal/core/project"
	"parley/internal/testkit/apptest"
)

func TestAPostsRecipientsShowNoBlockOrSeatSetting(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, team)
	told := func(body string) [][]message.Recipient {
		sent := post(app, "@ana", body)
		thread, err := message.ReadThread(t.Context(), app.As("@ana"), message.ThreadQuery{Thread: sent.Thread, Size: message.Size{Messages: 1}})
		apptest.Must(t, err)
		return [][]message.Recipient{sent.Recipients, thread.Messages[0].Recipients}
	}
	const mention = "for @ben/reviewer and @cyd"
	before := told(mention)
	wantSame(t, "recipients of a mention", len(before[0]), 1)
	seat(t, app, "@ben", project.Seat{Agent: "@ben/reviewer", Role: "speak", FollowsAll: true})
	wantSame(t, "with a follower", told("for nobody"), "[[] []]")
	wantInbox(t, app, "@ben/reviewer", mention, "for nobody")
	apptest.Must(t, contact.SetBlock(t.Context(), app.As("@ben"), "@ana", true))
	wantSame(t, "across a block", told(mention), before)
}
