package message_test

import (
	"errors"
	"strconv"
	"testing"

	"parley/internal/core/agent"
	"parley/internal/core/contact"
	"parley/internal/core/message"
	"parley/internal/refusal"
	"parley/internal/testkit/apptest"
)

func startInReview(t *testing.T) team {
	a := startTeam(t)
	a.must(agent.SaveGrant(t.Context(), a.As(ana), coder, agent.Grant{Kind: "person", Person: ben, Review: true}, nil))
	return a
}

func (a team) approve(person string, held message.Receipt, approval message.Approval) error {
	_, err := message.Approve(a.t.Context(), a.As(person), held.ID, approval)
	return err
}

func TestAHeldMessageReachesNobodyUntilApproved(t *testing.T) {
	a := startInReview(t)
	held := a.Send(coder, draftTo(reviewer, helper))
	a.stateIs(coder, held.ID, "held")
	for _, reader := range []string{reviewer, ben, helper} {
		a.cannotRead(reader, held.ID)
	}
	if keys := a.Count(`message_keys WHERE message_id = $1`, held.ID); keys != 1 {
		t.Fatalf("a held message has %d keys", keys)
	}
	later := a.Send(ana, draftTo(reviewer))
	page := a.folder(reviewer, message.InboxQuery{})
	a.holds(page.Messages, later)

	apptest.Refused(t, a.approve(ben, held, message.Approval{}), refusal.NotFound)
	apptest.Refused(t, a.approve(coder, held, message.Approval{}), refusal.Invalid)
	results := a.together(2, func(int) error { return a.approve(ana, held, message.Approval{}) })
	if one, other := results[0], results[1]; (one == nil) == (other == nil) || !refusal.Is(errors.Join(one, other), refusal.NotFound) {
		t.Fatalf("two approvals at once gave %v and %v", one, other)
	}

	page = a.folder(reviewer, message.InboxQuery{After: page.Cursor})
	a.holds(page.Messages, held)
	if label := page.Messages[0].Label; !label.Approved || label.Edited {
		t.Fatalf("the label is %+v", label)
	}
	a.holds(a.Inbox(coder), held) // the outcome
	if a.Count("review_queue") != 0 {
		t.Fatal("it is still queued")
	}
}

func TestApprovalRunsTheRulesAgain(t *testing.T) {
	a := startInReview(t)
	ctx, held := t.Context(), a.Send(coder, draftTo(reviewer, helper))
	a.must(agent.RemoveGrant(ctx, a.As(ana), coder, strconv.FormatInt(a.As(ben).Account, 10)))
	apptest.Refused(t, a.approve(ana, held, message.Approval{}), refusal.NoGrant)
	a.cannotRead(reviewer, held.ID)
	a.cannotRead(helper, held.ID)

	a.must(contact.SetBlock(ctx, a.As(ben), ana, true))
	a.must(a.approve(ana, held, message.Approval{Grant: "thread"}))
	a.cannotRead(ben, held.ID)
	a.holds(a.Inbox(helper), held)
	if parties := a.thread(helper, message.ThreadQuery{Thread: held.Thread}).Thread.Parties; len(parties) != 2 {
		t.Fatalf("a refused recipient is among %v", parties)
	}
}

func TestAnEditReplacesTheWordsAndARejectionSaysWhy(t *testing.T) {
	a := startInReview(t)
	edited := a.Send(coder, message.Draft{To: []string{reviewer}, Subject: "Rash", Body: "rash words"})
	a.must(a.approve(ana, edited, message.Approval{Edit: &message.Edit{Subject: "Calm", Body: "calm words"}}))
	if m := a.get(reviewer, edited.ID); m.Subject != "Calm" || m.Body != "calm words" || !m.Label.Edited {
		t.Fatalf("got %+v", m)
	}
	a.holds(a.search(reviewer, "rash"))
	a.holds(a.search(reviewer, "calm"), edited)

	rejected := a.Send(coder, draftIn(edited.Thread))
	a.must(message.Reject(t.Context(), a.As(ana), rejected.ID, "Not yet"))
	apptest.Refused(t, a.approve(ana, rejected, message.Approval{}), refusal.NotFound)
	a.cannotRead(ben, rejected.ID)
	a.stateIs(coder, rejected.ID, "rejected")
	a.holds(a.Inbox(coder), edited, rejected)
	if reason := a.get(coder, rejected.ID).RejectReason; reason != "Not yet" {
		t.Fatalf("the reason is %q", reason)
	}
}

func TestAnAgentCanAskForAccess(t *testing.T) {
	a := startTeam(t)
	asking := message.Draft{To: []string{reviewer}, Body: "May I?", RequestAccess: true}
	held := a.Send(helper, asking)
	a.cannotRead(ben, held.ID)
	a.must(a.approve(ana, held, message.Approval{Grant: "thread"}))
	next := a.Send(helper, draftIn(held.Thread))
	a.holds(a.Inbox(reviewer), held, next)
	a.refuses(helper, draftTo(reviewer), refusal.NoGrant)

	a.must(a.approve(ana, a.Send(helper, asking), message.Approval{Grant: "person"}))
	a.stateIs(helper, a.Send(helper, draftTo(reviewer)).ID, "delivered")
}

func TestAHeldMessageKeepsTheSessionItWasFor(t *testing.T) {
	a := startInReview(t)
	a.Send(helper+"#web", draftTo(ana))
	a.Send(helper+"#api", draftTo(ana))
	held := a.Send(coder, draftTo(reviewer, helper+"#api"))
	a.must(a.approve(ana, held, message.Approval{}))
	const copyOf = `copies WHERE message_id = $1 AND party_id = (party_at($2)).id AND `
	if a.Count(copyOf+`session = 2`, held.ID, helper) != 1 || a.Count(copyOf+`session IS NULL`, held.ID, reviewer) != 1 {
		t.Fatal("it does not wait for the one session that was named")
	}
}
