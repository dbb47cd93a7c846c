package message_test

import (
	"slices"
	"testing"

	"parley/internal/core/message"
)

func TestAnAuthorPagingFromItsHeldMessageMissesNothing(t *testing.T) {
	a := startInReview(t)
	question := a.Send(reviewer, draftTo(coder))
	held := a.Send(coder, draftIn(question.Thread))
	meanwhile := a.Send(reviewer, draftIn(question.Thread))
	a.must(a.approve(ana, held, message.Approval{}))
	a.holds(a.thread(coder, message.ThreadQuery{Thread: held.Thread, After: held.ID}).Messages, meanwhile)
	a.holds(a.thread(coder, message.ThreadQuery{Thread: held.Thread, After: meanwhile.ID}).Messages)
	a.holds(a.thread(reviewer, message.ThreadQuery{Thread: held.Thread, After: meanwhile.ID}).Messages, held)
}

func TestAHeldMessageBringsNobodyIntoAThread(t *testing.T) {
	a := startTeam(t)
	partiesAre := func(sent message.Receipt, want ...string) {
		t.Helper()
		if got := a.thread(reviewer, message.ThreadQuery{Thread: sent.Thread}).Thread.Parties; !slices.Equal(got, want) {
			t.Errorf("a reply goes to %v, want %v", got, want)
		}
	}
	ask := func(draft message.Draft) message.Receipt {
		draft.RequestAccess = true
		return a.Send(coder, draft)
	}

	rejected := ask(draftTo(reviewer, scout))
	a.must(message.Reject(t.Context(), a.As(ana), rejected.ID, "Not to them"))
	partiesAre(a.Send(coder, draftIn(rejected.Thread)), coder, reviewer)

	first := ask(draftTo(reviewer, scout))
	second := ask(draftIn(first.Thread))
	a.must(a.approve(ana, second, message.Approval{}))
	partiesAre(second, coder, reviewer)
	a.must(a.approve(ana, first, message.Approval{Grant: "thread"}))
	partiesAre(first, coder, reviewer, scout)

	// Whoever has been reached stays, even once the sender has no grant for them.
	open := a.Send(ana, draftTo(coder, reviewer, scout))
	partiesAre(a.Send(coder, draftIn(open.Thread)), ana, coder, reviewer, scout)
}

func TestAFolderListsAReviewedMessageOnce(t *testing.T) {
	a := startInReview(t)
	held := a.Send(coder, draftTo(reviewer))
	a.must(a.approve(ana, held, message.Approval{}))
	a.holds(a.folder(coder, message.InboxQuery{Folder: "sent"}).Messages, held)
	for _, folder := range []string{"archive", "trash"} {
		a.must(a.tryMark(coder, folder, held.ID))
		a.holds(a.folder(coder, message.InboxQuery{Folder: folder}).Messages, held)
		a.holds(a.folder(coder, message.InboxQuery{Folder: folder, Thread: held.Thread}).Messages, held)
	}
}

func TestNewsOfAMessageDoesNotTakeItFromASiblingSession(t *testing.T) {
	a := startInReview(t)
	a.sessionOf(coder + "#docs")
	held := a.Send(coder+"#api", draftTo(coder+"#docs", reviewer))
	a.must(a.approve(ana, held, message.Approval{}))
	a.holds(a.Inbox(coder+"#docs"), held)

	a.sessionOf(scout + "#docs")
	request := a.Send(scout+"#api", draftTo(scout+"#docs", reviewer))
	a.must(a.answer(ben, request, "decline"))
	a.holds(a.Inbox(scout+"#docs"), request)
}
