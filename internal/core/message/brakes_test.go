package message_test

import (
	"fmt"
	"testing"

	"github.com/google/uuid"

	"parley/internal/core/agent"
	"parley/internal/core/message"
	"parley/internal/refusal"
	"parley/internal/server"
	"parley/internal/testkit/apptest"
)

func TestAnAgentCannotAnswerWhatNeedsNoReply(t *testing.T) {
	a := startTeam(t)
	question := a.Send(coder, draftTo(reviewer))
	done := a.Send(coder, message.Draft{Thread: question.Thread, Body: "Done.", NoReply: true})

	a.refuses(reviewer, message.Draft{ReplyTo: done.ID, Body: "Thanks"}, "no_reply_wanted")
	a.refuses(reviewer, draftIn(done.Thread), "no_reply_wanted")
	a.refuses(coder+"#other", draftIn(done.Thread), "no_reply_wanted") // a sibling session is another voice
	a.Send(reviewer, message.Draft{ReplyTo: question.ID, Body: "About the question"})
	a.refuses(reviewer, draftIn(done.Thread), "no_reply_wanted") // its own message does not clear the way
	a.Send(ben, message.Draft{ReplyTo: done.ID, Body: "People are never braked"})
	a.Send(reviewer, draftIn(done.Thread))

	notice := a.Send(coder, message.Draft{To: []string{reviewer}, Body: "Deploying.", NoReply: true})
	a.Send(coder, draftIn(notice.Thread)) // the author may go on

	post := a.Send(coder, message.Draft{Project: "home", Body: "Deployed.", NoReply: true})
	a.Send(helper, draftIn(post.Thread)) // in a project only reply_to answers
	a.refuses(helper, message.Draft{ReplyTo: post.ID, Body: "Thanks"}, "no_reply_wanted")
}

func TestAnAgentCannotSayTheSameThingThreeTimes(t *testing.T) {
	a := startTeam(t)
	thread := a.Send(coder+"#one", message.Draft{To: []string{reviewer}, Body: "Any news?"}).Thread
	say := func(body string) message.Draft { return message.Draft{Thread: thread, Body: body} }
	a.Send(coder+"#two", say("any   NEWS"))
	a.refuses(coder+"#three", say("Any, news!!"), "repeated")
	a.Send(coder, say("Any news today?"))
	a.Send(reviewer, say("Any news?"))
	elsewhere := a.Send(coder, draftTo(reviewer)).Thread
	a.Send(coder, message.Draft{Thread: elsewhere, Body: "Any news?"})
	for range 3 {
		a.Send(ana, say("Any news?"))
	}
	a.SQL(`UPDATE messages SET sent_at = sent_at - interval '61 minutes'`)
	a.Send(coder, say("Any news?"))
}

func TestAnAgentHasAnHourlyBudgetInEachThread(t *testing.T) {
	a := startTeam(t, func(s *server.Settings) { s.ThreadBudget = 3 })
	thread := a.Send(coder, draftTo(reviewer)).Thread
	a.Send(coder+"#a", draftIn(thread))
	a.Send(coder+"#b", draftIn(thread))
	a.refuses(coder+"#c", draftIn(thread), "over_budget")
	a.Send(reviewer, draftIn(thread))
	a.Send(coder, draftTo(ana))
	for range 4 {
		a.Send(ana, draftIn(thread))
	}
	a.SQL(`UPDATE messages SET sent_at = sent_at - interval '61 minutes' WHERE seq = 1`)
	a.Send(coder, draftIn(thread))
	a.refuses(coder, draftIn(thread), "over_budget")
}

// takeTurns sends count messages from the voices in rotation. A voice that ends in # is a fresh session each time.
func (a team) takeTurns(thread uuid.UUID, count int, voices ...string) (last message.Receipt) {
	a.t.Helper()
	for i := range count {
		voice := voices[i%len(voices)]
		if voice[len(voice)-1] == '#' {
			voice += fmt.Sprint("s", i)
		}
		last = a.Send(voice, draftIn(thread))
	}
	return last
}

func (a team) toldOfPause(want ...string) {
	a.t.Helper()
	if told := a.Count(`pauses JOIN parties p ON p.id = pauses.account_id WHERE address = ANY ($1)`, want); told != len(want) || told != a.Count("pauses") {
		a.t.Fatalf("%d people are told of the pause, want %v", a.Count("pauses"), want)
	}
}

func TestALoopOfAgentsPausesUntilAPersonResumes(t *testing.T) {
	a := startTeam(t)
	ctx, thread := t.Context(), a.Send(ana, draftTo(coder, reviewer, helper)).Thread
	if last := a.takeTurns(thread, 23, coder, reviewer); last.TurnsLeft != nil {
		t.Fatal("warned at turn 23")
	}
	if last := a.Send(reviewer, draftIn(thread)); last.TurnsLeft == nil || *last.TurnsLeft != 6 {
		t.Fatalf("at turn 24, turns left is %v", last.TurnsLeft)
	}
	a.takeTurns(thread, 6, coder, reviewer)
	retried := message.Draft{Thread: thread, Body: "The same turn goes on", Key: "k"}
	a.Send(reviewer, retried)
	a.toldOfPause()

	a.refuses(coder, draftIn(thread), "paused")
	a.toldOfPause(ana, ben)
	a.refuses(reviewer, draftIn(thread), "paused")
	a.refuses(helper, draftIn(thread), "paused")
	a.Send(reviewer, retried)
	a.Send(coder, draftTo(ana))
	a.Send(ben, draftIn(thread))
	a.refuses(coder, draftIn(thread), "paused") // only Resume lifts it

	apptest.Refused(t, message.Resume(ctx, a.As(coder), thread), refusal.Invalid)
	apptest.Refused(t, message.Resume(ctx, a.As(cyd), thread), refusal.NotFound)
	a.must(message.Resume(ctx, a.As(ben), thread))
	a.toldOfPause()
	a.takeTurns(thread, 3, coder, reviewer)
}

func TestFreshSessionNamesDoNotHideALoop(t *testing.T) {
	a := startTeam(t)
	thread := a.Send(ana, draftTo(coder, reviewer)).Thread
	a.takeTurns(thread, 30, coder+"#", reviewer+"#")
	a.refuses(coder+"#new", draftIn(thread), "paused")
}

func TestALoopOfOneAgentsSessionsStopsOnlyThatAgent(t *testing.T) {
	a := startTeam(t)
	thread := a.Send(ana, draftTo(coder, reviewer)).Thread
	a.takeTurns(thread, 30, coder+"#api", coder+"#docs")
	a.refuses(coder+"#api", draftIn(thread), "paused")
	a.toldOfPause(ana)
	a.Send(reviewer, draftIn(thread))
	a.refuses(coder+"#new", draftIn(thread), "paused")
	a.must(message.Resume(t.Context(), a.As(ana), thread))
	a.Send(coder+"#api", draftIn(thread))
}

func TestManyVoicesThatEachSpeakTwiceAreNoLoop(t *testing.T) {
	a := startTeam(t)
	thread := a.Send(ana, draftTo(coder)).Thread
	a.takeTurns(thread, 17, coder+"#")
	a.takeTurns(thread, 17, coder+"#")
	a.toldOfPause()
}

func TestAPersonsMessageOrApprovalStartsTheCountAgain(t *testing.T) {
	a := startTeam(t)
	ctx, thread := t.Context(), a.Send(ana, draftTo(coder, reviewer)).Thread
	a.takeTurns(thread, 30, coder, reviewer)
	a.Send(ben, draftIn(thread))
	a.takeTurns(thread, 28, coder, reviewer)

	a.must(agent.SaveGrant(ctx, a.As(ana), coder, agent.Grant{Kind: "person", Person: ben, Review: true}, nil))
	_, err := message.Approve(ctx, a.As(ana), a.Send(coder, draftIn(thread)).ID, message.Approval{})
	a.must(err)
	a.must(agent.SaveGrant(ctx, a.As(ana), coder, agent.Grant{Kind: "person", Person: ben}, nil))
	if last := a.takeTurns(thread, 4, reviewer, coder); last.TurnsLeft != nil {
		t.Fatalf("%d turns are left after an approval", *last.TurnsLeft)
	}
}

func TestPermissionsComeBeforeBrakes(t *testing.T) {
	a := startTeam(t)
	done := a.Send(ben, message.Draft{To: []string{helper}, Body: "Done.", NoReply: true})
	a.refuses(helper, draftIn(done.Thread), refusal.NoGrant)
}

func TestTheSameWordsWithANewFileAreNoRepeat(t *testing.T) {
	a := startTeam(t)
	thread := a.Send(coder, draftTo(reviewer)).Thread
	withPatch := func(patch string) message.Draft {
		return message.Draft{Thread: thread, Body: "Updated patch attached", Uploads: []message.Upload{{Name: "fix.patch", Data: []byte(patch)}}}
	}
	for _, patch := range []string{"one", "two", "three", "three"} {
		a.Send(coder, withPatch(patch))
	}
	a.refuses(coder, withPatch("three"), "repeated")
}

func TestResumeWakesTheSessionThatWasRefused(t *testing.T) {
	a := startTeam(t)
	ctx, thread := t.Context(), a.Send(ana, draftTo(coder, reviewer)).Thread
	last := a.takeTurns(thread, 30, coder+"#api", reviewer)
	a.refuses(coder+"#api", draftIn(thread), "paused")
	a.must(a.tryMark(coder+"#api", "read", thread))
	a.must(message.LeavePaused(ctx, a.As(ana), thread))
	a.toldOfPause(ben)
	a.refuses(coder+"#api", draftIn(thread), "paused")

	a.must(message.Resume(ctx, a.As(ana), thread))
	inbox := a.Call(coder+"#api", "check_inbox", nil).Get("messages")
	if inbox.Get("#").Int() != 1 || inbox.Get("0.id").Str != last.ID.String() || inbox.Get("0.wake").Str != "resumed" || inbox.Get("0.notice").Str == "" {
		t.Fatalf("the refused session finds %s", inbox.Raw)
	}
	a.holds(a.Inbox(coder + "#docs"))
}
