package message_test

import (
	"strings"
	"testing"

	"parley/internal/core/message"
	"parley/internal/db"
)

func TestAPageOfLongBodiesStartsWithTheOldest(t *testing.T) {
	a := startTeam(t)
	var sent []message.Receipt
	for range 8 {
		sent = append(sent, a.Send(coder, message.Draft{To: []string{reviewer}, Body: freshWords() + strings.Repeat(" x", 5000)}))
	}
	page := a.folder(reviewer, message.InboxQuery{Size: message.Size{Messages: 20, Bytes: 12_000}})
	if a.holds(page.Messages, sent[0]); !page.More {
		t.Error("the page does not say that there is more")
	}
}

func TestAReplyHasTheSubjectOfItsThreadUnlessItHasItsOwn(t *testing.T) {
	a := startTeam(t)
	thread := a.Send(coder, message.Draft{To: []string{reviewer}, Subject: "Totals", Body: "Cents?"}).Thread
	a.Send(coder, draftIn(thread))
	a.Send(coder, message.Draft{Thread: thread, Subject: "Refunds", Body: "And these?"})
	var got []string
	for _, m := range a.folder(reviewer, message.InboxQuery{}).Messages {
		got = append(got, m.Subject+m.SubjectBy)
	}
	if want := "Totals, Totals@ana/coder, Refunds"; strings.Join(got, ", ") != want {
		t.Errorf("the subjects and their authors are %q, want %s", got, want)
	}
}

func TestWhatPrecedesAMessageIsInTheOrderOfItsThread(t *testing.T) {
	a := startTeam(t)
	older := a.Send(coder, draftTo(reviewer))
	newer := a.Send(coder, draftIn(older.Thread))
	last := a.Send(coder, draftIn(older.Thread))
	a.SQL(`UPDATE messages SET seq = 3 - seq WHERE seq < 3`) // as if the older had been held
	preceding, err := message.Preceding(t.Context(), a.As(ana), []message.Message{a.get(ana, last.ID)})
	a.must(err)
	a.holds(preceding[last.ID], newer, older)
}

func TestOnlyItsMembersLearnAProjectsName(t *testing.T) {
	a := startTeam(t)
	project, err := db.Value[int64](t.Context(), a.As(ana).DB, `SELECT id FROM projects`)
	a.must(err)
	for reader, want := range map[string]bool{ana: true, ben: false} {
		learnt, err := db.Value[bool](t.Context(), a.As(reader).DB, `SELECT project_names(ARRAY[$1::bigint]) IS NOT NULL`, project)
		if a.must(err); learnt != want {
			t.Errorf("that %s learnt it is %v", reader, learnt)
		}
	}
}
