package message_test

import (
	"slices"
	"testing"

	"parley/internal/core/message"
	"parley/internal/refusal"
	"parley/internal/testkit/apptest"
)

func TestPagingGivesEachMessageOnce(t *testing.T) {
	a := startTeam(t)
	// With the mailboxes ahead of the clock, positions are as close as they can be.
	a.SQL(`UPDATE mailboxes SET position = 4e15`)
	var sent []message.Receipt
	for range 7 {
		sent = append(sent, a.Send(coder, draftTo(reviewer)))
	}
	for voice, folder := range map[string]string{reviewer: "inbox", coder: "sent"} {
		q := message.InboxQuery{Folder: folder, Size: message.Size{Messages: 3}}
		for want := range slices.Chunk(sent, 3) {
			a.holds(a.folder(voice, q).Messages, want...) // reading consumes nothing
			page := a.folder(voice, q)
			if a.holds(page.Messages, want...); page.More != (len(want) == 3) {
				t.Fatalf("more is %v", page.More)
			}
			q.After = page.Cursor
		}
		if page := a.folder(voice, q); len(page.Messages) > 0 || page.Cursor != q.After {
			t.Fatalf("past the end: %+v", page)
		}
	}

	a.SQL(`UPDATE participants SET active_at = now()`)
	slices.Reverse(sent)
	var latest []message.Message
	for q, more := (message.ListQuery{Limit: 2}), true; more; {
		list, err := message.ListThreads(t.Context(), a.As(reviewer), q)
		a.must(err)
		for _, thread := range list.Threads {
			latest = append(latest, thread.Last)
		}
		q.After, more = list.Cursor, list.More
	}
	a.holds(latest, sent...)
}

func TestAThreadIsReadFromItsOpeningAndItsEnd(t *testing.T) {
	a := startTeam(t)
	m := []message.Receipt{a.Send(coder, draftTo(reviewer))}
	for range 5 {
		m = append(m, a.Send(coder, draftIn(m[0].Thread)))
	}
	q := message.ThreadQuery{Thread: m[0].Thread, Size: message.Size{Messages: 3}, WithOpening: true}
	page := a.thread(reviewer, q)
	a.holds(page.Messages, m[0], m[4], m[5])
	q.Before = page.Earlier
	a.holds(a.thread(reviewer, q).Messages, m[1:4]...)
	if page = a.thread(reviewer, message.ThreadQuery{Thread: q.Thread, After: m[2].ID, Size: q.Size}); page.More {
		t.Fatal("more after the end")
	}
	a.holds(page.Messages, m[3:]...)
}

func TestMarkingMovesOnlyOnesOwnCopy(t *testing.T) {
	a := startTeam(t)
	sent := a.Send(ben, message.Draft{To: []string{coder, helper, ana}, Body: "walrus"})
	in := func(folder string) []message.Message {
		return a.folder(coder, message.InboxQuery{Folder: folder}).Messages
	}
	for _, step := range []struct{ as, folder string }{
		{"read", ""}, {"unread", "inbox"}, {"archive", "archive"}, {"inbox", "inbox"}, {"trash", "trash"},
	} {
		a.must(a.tryMark(coder, step.as, sent.ID))
		for _, folder := range []string{"inbox", "archive", "trash"} {
			if got := len(in(folder)); got != 0 != (folder == step.folder) {
				t.Fatalf("marked %s, %s holds %d", step.as, folder, got)
			}
		}
		a.holds(a.Inbox(helper), sent)
		a.holds(a.Inbox(ana), sent)
	}
	a.holds(a.search(coder, "walrus"))
	a.holds(a.thread(coder, message.ThreadQuery{Thread: sent.Thread}).Messages)

	// The owner keeps what only the agent had.
	own := a.Send(ben, message.Draft{To: []string{coder}, Body: "walrus"})
	a.must(a.tryMark(coder, "trash", own.Thread))
	a.holds(a.search(ana, "walrus"), own, sent)
	for reader, want := range map[string]int{ana: 2, coder: 0} {
		if list, err := message.ListThreads(t.Context(), a.As(reader), message.ListQuery{Limit: 10}); len(list.Threads) != want {
			t.Fatalf("%s lists %d threads (%v)", reader, len(list.Threads), err)
		}
	}
	apptest.Refused(t, a.tryMark(helper, "read", sent.ID, own.ID), refusal.NotFound)
	a.holds(a.Inbox(helper), sent)
}

func TestAMutedThreadGoesToTheArchive(t *testing.T) {
	a := startTeam(t)
	first := a.Send(ben, draftTo(coder))
	a.must(a.tryMark(coder, "muted", first.Thread))
	quiet := a.Send(ben, draftIn(first.Thread))
	a.holds(a.Inbox(coder), first)
	a.holds(a.folder(coder, message.InboxQuery{Folder: "archive", Thread: first.Thread}).Messages, quiet)
	a.must(a.tryMark(coder, "inbox", first.Thread))
	loud := a.Send(ben, draftIn(first.Thread))
	a.holds(a.folder(coder, message.InboxQuery{Thread: first.Thread}).Messages, first, quiet, loud)
}

func TestAnAnswerWaitsForTheSessionThatAsked(t *testing.T) {
	a := startTeam(t)
	api, docs := coder+"#api", coder+"#docs"
	question := a.Send(api, draftTo(reviewer))
	a.Send(docs, draftIn(question.Thread))
	answer := a.Send(reviewer, message.Draft{ReplyTo: question.ID, Body: "Cents"})
	forAny := a.Send(ana, draftTo(coder))
	a.must(a.tryMark(docs, "read", question.Thread))
	page := a.folder(docs, message.InboxQuery{})
	a.holds(page.Messages, forAny)
	a.holds(a.folder(docs, message.InboxQuery{Thread: question.Thread}).Messages)
	a.holds(a.Inbox(api), answer, forAny)

	a.must(a.tryMark(docs, "claimed", forAny.ID))
	apptest.Refused(t, a.tryMark(api, "claimed", forAny.ID), "claimed")
	a.holds(a.Inbox(api), answer)

	_, away := a.sessionOf(api)
	a.SQL(`UPDATE sessions SET last_seen_at = now() - interval '11 minutes' WHERE number = $1`, away)
	a.holds(a.folder(docs, message.InboxQuery{After: page.Cursor}).Messages, answer)
}

func TestSessionsOfOneAgentWriteToEachOther(t *testing.T) {
	a := startTeam(t)
	api, docs := coder+"#api", coder+"#docs"
	a.refuses(api, draftTo(docs), refusal.UnknownRecipient)
	a.holds(a.Inbox(docs))
	a.refuses(reviewer, draftTo(docs), refusal.UnknownRecipient)
	question := a.Send(api, draftTo(docs))
	a.holds(a.Inbox(api))
	a.holds(a.Inbox(docs), question)
	answer := a.Send(docs, message.Draft{ReplyTo: question.ID, Body: "Here"})
	a.holds(a.Inbox(api), answer)
	a.holds(a.Inbox(docs))
}
