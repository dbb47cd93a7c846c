package message_test

import (
	"slices"
	"testing"

	"github.com/google/uuid"

	"parley/internal/core/message"
)

func TestAnAgentAwaitsOnlyWhatCanStillBeAnswered(t *testing.T) {
	a := startTeam(t)
	_, session := a.sessionOf(scout)
	awaits := func(want ...uuid.UUID) {
		t.Helper()
		standing, err := message.StandingOf(t.Context(), a.As(scout), session)
		if a.must(err); !slices.Equal(standing.Awaiting, want) || len(standing.Unanswered) != len(want) {
			t.Errorf("it awaits %v, want %v", standing.Awaiting, want)
		}
	}
	request := a.Send(scout, draftTo(coder, reviewer))
	a.must(a.answer(ana, request, "decline"))
	awaits(request.Thread)
	a.must(a.answer(ben, request, "decline"))
	awaits()

	task := a.Send(scout, message.Draft{To: []string{coder}, Body: "Build it", TaskState: message.Submitted})
	a.must(a.answer(ana, task, "decline"))
	awaits()

	asked, err := a.Relay.AskOwner(t.Context(), a.As(scout), message.Ask{Question: "Deploy?", Session: session})
	a.must(err)
	awaits(asked.Thread)
	a.must(message.Shelve(t.Context(), a.As(cyd), asked.Thread, "archive"))
	a.must(a.tryMark(scout, "read", asked.ID))
	awaits()
}
