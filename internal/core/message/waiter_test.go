package message_test

import (
	"testing"
	"time"

	"parley/internal/core/message"
	"parley/internal/testkit/apptest"
)

func TestAWaiterSleepsThroughMailThatNeedsNoReply(t *testing.T) {
	a := startTeam(t)
	me := a.As(coder)
	_, session := a.sessionOf(coder)
	query := message.InboxQuery{Folder: "inbox", Session: session, Size: message.Size{Messages: 10}, Wait: 5 * time.Minute}
	// The waiter has a node to itself, so each of that node's round trips is one look at the inbox.
	node := a.Node()
	waiter := node.As(coder)
	pages := make(chan message.Page, 1)
	go func() {
		page, _ := node.Relay.Inbox(t.Context(), waiter, query) // an error shows as an empty page
		pages <- page
	}()
	node.UntilWaiting(coder)
	// A second look starts only once the first has ended without a result.
	looksAndSleepsOn := func() {
		t.Helper()
		for range 2 {
			before := node.DB.RoundTrips()
			node.Hub.Publish([]int64{me.Party})
			apptest.Until(t, "the waiter looks again", func() bool { return node.DB.RoundTrips() > before || len(pages) > 0 })
		}
		if len(pages) > 0 {
			t.Fatalf("the waiter returned with %d messages", len((<-pages).Messages))
		}
	}
	looksAndSleepsOn()
	quiet := a.Send(ben, message.Draft{To: []string{coder}, Body: "Deployed", NoReply: true})
	looksAndSleepsOn()
	loud := a.Send(ben, draftTo(coder))
	a.holds((<-pages).Messages, quiet, loud)

	// What is unread already is returned at once, so that a cursor can pass it.
	a.must(a.tryMark(coder, "read", loud.ID))
	a.holds(a.folder(coder, query).Messages, quiet)
}
