package message_test

import (
	"testing"

	"parley/internal/core/message"
	"parley/internal/db"
)

func TestMailThatArrivesKeepsWhatAnAgentDidInTheThread(t *testing.T) {
	a := startTeam(t)
	asked := a.Send(coder+"#api", draftTo(reviewer))
	answers := []message.Receipt{a.Send(reviewer, draftIn(asked.Thread)), a.Send(reviewer, draftIn(asked.Thread))}
	a.holds(a.folder(coder+"#docs", message.InboxQuery{}).Messages)
	a.holds(a.folder(coder+"#api", message.InboxQuery{}).Messages, answers...)

	// Being answered is not being approached, which a grant for replies depends on.
	kept, err := db.Value[bool](t.Context(), a.As(coder).DB,
		`SELECT has_posted AND $1 = ANY (written_to) AND approached_by = '{}' FROM participants`, a.As(ben).Account)
	if a.must(err); !kept {
		t.Error("the thread forgot that the agent wrote first")
	}
}

func TestEachRecipientGetsTheSessionNamedForIt(t *testing.T) {
	a := startTeam(t)
	a.sessionOf(helper + "#tests")
	sent := a.Send(coder, draftTo(reviewer, helper+"#tests", ana))
	a.holds(a.folder(helper+"#docs", message.InboxQuery{}).Messages)
	a.holds(a.folder(helper+"#tests", message.InboxQuery{}).Messages, sent)
	a.holds(a.folder(reviewer, message.InboxQuery{}).Messages, sent)
}
