package message_test

import (
	"slices"
	"testing"

	"github.com/google/uuid"

	"parley/internal/core/message"
)

// The archive and the trash hold both kinds, and a cursor cannot stop between two equal positions.
func TestSentAndReceivedInOneCommitTakeDifferentPositions(t *testing.T) {
	a := startTeam(t)
	a.Send(coder, draftTo(coder))
	if positions := a.Count(`(SELECT DISTINCT position FROM copies) taken`); positions != 2 {
		t.Fatalf("two copies have %d positions", positions)
	}
}

func TestAListOfThreadsShowsNothingThatTheAgentTrashed(t *testing.T) {
	a := startTeam(t)
	first := a.Send(ben, draftTo(coder))
	last := a.Send(ben, draftIn(first.Thread))
	previews := func(reader string) (shown []message.Message) {
		list, err := message.ListThreads(t.Context(), a.As(reader), message.ListQuery{Limit: 10})
		a.must(err)
		for _, thread := range list.Threads {
			shown = append(shown, thread.Last)
		}
		return shown
	}
	a.must(a.tryMark(coder, "trash", last.ID))
	a.holds(previews(coder), first)
	a.must(a.tryMark(coder, "trash", first.ID))
	a.holds(previews(coder))
	a.holds(previews(ana), last)
}

func TestAnOwnersFilingDoesNotChangeWhatAnAgentAwaits(t *testing.T) {
	a := startTeam(t)
	question := a.Send(coder, draftTo(reviewer))
	_, session := a.sessionOf(coder)
	for _, shelf := range []string{"archive", "trash"} {
		a.must(message.Shelve(t.Context(), a.As(ana), question.Thread, shelf))
		standing, err := message.StandingOf(t.Context(), a.As(coder), session)
		if a.must(err); !slices.Equal(standing.Awaiting, []uuid.UUID{question.Thread}) {
			t.Errorf("with the thread in the owner's %s, the agent awaits %v", shelf, standing.Awaiting)
		}
	}
}
