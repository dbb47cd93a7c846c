package message_test

import (
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"parley/internal/core/contact"
	"parley/internal/core/message"
	"parley/internal/db"
	"parley/internal/refusal"
)

func TestAReplyMayNameItsAudienceButNotChangeIt(t *testing.T) {
	a := startTeam(t)
	first, other := a.Send(coder, draftTo(reviewer, helper)), a.Send(coder, draftTo(reviewer))
	for _, draft := range []message.Draft{
		{ReplyTo: first.ID, To: []string{helper, "Ana/Coder"}},
		{Thread: first.ID},
		{Thread: first.ID, ReplyTo: first.ID, To: []string{coder, helper, reviewer}},
	} {
		draft.Body = freshWords()
		if sent := a.Send(reviewer, draft); sent.Thread != first.Thread || len(sent.Recipients) != 2 {
			t.Errorf("%+v gave %+v", draft, sent)
		}
	}
	for _, draft := range []message.Draft{
		{ReplyTo: first.ID, To: []string{coder}},
		{ReplyTo: first.ID, To: []string{coder, helper, ana}},
		{ReplyTo: first.ID, Project: "home"},
		{ReplyTo: first.ID, Thread: other.Thread},
	} {
		draft.Body = freshWords()
		a.refuses(reviewer, draft, refusal.Invalid)
	}
	a.refuses(scout, draftIn(first.ID), refusal.NotFound)
}

func TestAnAgentCannotPostToAThreadThatItsOwnerHasEmptied(t *testing.T) {
	a := startTeam(t)
	sent := a.Send(coder, draftTo(reviewer))
	a.must(message.Shelve(t.Context(), a.As(ana), sent.Thread, "trash"))
	a.must(message.EmptyTrash(t.Context(), a.As(ana)))
	a.refuses(coder, draftIn(sent.Thread), refusal.NotFound)
	a.Send(reviewer, draftIn(sent.Thread))
	a.Send(coder, draftIn(sent.Thread))
}

func TestAPersonIsToldOfTheirOwnBlock(t *testing.T) {
	a := startTeam(t)
	a.must(contact.SetBlock(t.Context(), a.As(ana), ben, true))
	for voice, names := range map[string]bool{ana: true, ben: false, coder: false} {
		_, err := a.TrySend(voice, draftTo(map[bool]string{true: coder, false: reviewer}[voice == ben]))
		if !refusal.Is(err, refusal.NotAccepting) || strings.Contains(err.Error(), "blocked") != names {
			t.Errorf("%s is told: %v", voice, err)
		}
	}
}

func TestSendsSurviveNewColumnsAndNewRules(t *testing.T) {
	a := startTeam(t)
	thread := a.Send(coder, draftTo(reviewer)).Thread
	a.Send(reviewer, draftIn(thread))
	a.upgrade(`
		ALTER TABLE parley.messages ADD later text; ALTER TABLE parley.threads ADD later text; ALTER TABLE parley.copies ADD later text;
		ALTER TABLE parley.participants ADD later text; ALTER TABLE parley.message_keys ADD later text; ALTER TABLE parley.meters ADD later text;
		ALTER TABLE parley.parties ADD later text; ALTER TABLE parley.review_queue ADD later text`)
	sendOnBothNodes := func() {
		for _, node := range []team{a, {a.Node(), t}} {
			node.Send(coder, draftTo(reviewer))
			node.Send(coder, draftIn(thread))
		}
	}
	sendOnBothNodes()
	a.upgrade(`UPDATE parley.installation SET rules_digest = NULL`)
	sendOnBothNodes()
}

// upgrade does what a newer node does as it starts: it changes tables, and replaces the rules if they differ.
func (a team) upgrade(sql string) {
	admin, err := pgx.Connect(a.t.Context(), a.Store.AdminURL)
	a.must(err)
	defer admin.Close(a.t.Context())
	_, err = admin.Exec(a.t.Context(), sql)
	a.must(err)
	a.must(db.Migrate(a.t.Context(), a.Store.AdminURL))
}
