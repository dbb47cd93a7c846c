package message_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"parley/internal/core/contact"
	"parley/internal/core/message"
	"parley/internal/refusal"
	"parley/internal/server"
	"parley/internal/testkit/apptest"
)

func TestSizeLimitsAreExact(t *testing.T) {
	a := startTeam(t, func(s *server.Settings) { s.AttachmentQuota = 11 })
	with := func(subject, body string, files ...message.Upload) message.Draft {
		return message.Draft{To: []string{reviewer}, Subject: subject, Body: body, Uploads: files}
	}
	file := func(size int) message.Upload { return message.Upload{Name: "f", Data: make([]byte, size)} }
	subject, body := strings.Repeat("é", 200), strings.Repeat("é", 32<<10)

	if m := a.get(reviewer, a.Send(coder, with(subject, body)).ID); m.Subject != subject || m.Body != body {
		t.Fatal("a message at the limits was altered")
	}
	a.refuses(coder, with(subject+"e", "x"), refusal.TooLarge)
	a.refuses(coder, with("", body+"e"), refusal.TooLarge)
	a.Send(coder, with("", "x", slices.Repeat([]message.Upload{file(1)}, 10)...))
	a.refuses(coder, with("", "x", slices.Repeat([]message.Upload{file(1)}, 11)...), refusal.TooLarge)
	a.refuses(coder, with("", "x", file(10<<20+1)), refusal.TooLarge)
	a.Send(coder, with("", "x", file(10<<20)))
	a.refuses(coder, with("", "x", file(1<<20)), refusal.TooLarge) // the quota
	a.Send(coder, with("", "x"))
}

func TestFiftyRecipientsAtMost(t *testing.T) {
	t.Parallel()
	var agents, to []string
	for i := range 51 {
		agents, to = append(agents, fmt.Sprintf(`{"handle": "a%d"}`, i)), append(to, fmt.Sprint("@ana/a", i))
	}
	a := team{apptest.Start(t, `{"people": [{"handle": "ana", "password": false, "agents": [`+strings.Join(agents, ",")+`]}]}`), t}
	a.refuses(ana, draftTo(to...), refusal.TooLarge)
	to[50] = " ANA/A0" // a name given twice counts once
	if sent := a.Send(ana, draftTo(to...)); len(sent.Recipients) != 50 {
		t.Fatalf("%d recipients", len(sent.Recipients))
	}
}

func TestAnAccountsAgentsShareAnHourlyLimit(t *testing.T) {
	a := startTeam(t, func(s *server.Settings) { s.HourlySends = 2 })
	a.Send(ana, draftTo(coder))
	a.Send(coder, draftTo(ana))
	a.SQL(`UPDATE meters SET minute = minute - 30`)
	a.Send(helper, draftTo(ana))
	a.refuses(coder, draftTo(ana), refusal.RateLimited)
	a.Send(ana, draftTo(coder))
	a.Send(reviewer, draftTo(ben))
	a.SQL(`UPDATE meters SET minute = minute - 31`) // the first has left the hour
	a.Send(coder, draftTo(ana))
	a.refuses(coder, draftTo(ana), refusal.RateLimited)
}

func TestApproachesToStrangersAreLimited(t *testing.T) {
	a := startTeam(t, func(s *server.Settings) { s.HourlyStrangers = 2 })
	first := a.Send(scout, draftTo(coder, reviewer))
	a.refuses(scout, draftTo(coder), refusal.RateLimited)
	a.Send(scout, draftIn(first.Thread))

	a.Send(cyd, draftTo(coder)) // the person has an allowance of their own
	_, err := contact.Request(t.Context(), a.As(cyd), ana)
	a.must(err)
	_, err = contact.Request(t.Context(), a.As(cyd), ben)
	apptest.Refused(t, err, refusal.RateLimited)
	for range 3 {
		a.Send(coder, draftTo(reviewer))
	}
	a.SQL(`UPDATE attempts SET at = at - interval '1 hour'`)
	a.Send(scout, draftTo(coder))
}

func TestAMistypedAddressWithASessionIsUnknown(t *testing.T) {
	a := startTeam(t)
	if _, err := a.TrySend(coder, draftTo("@ana/codr#api")); err == nil || !strings.Contains(err.Error(), "Nobody has the address @ana/codr") {
		t.Errorf("got %v", err)
	}
}

// The hash is a stored format: a retry after an upgrade must match the one that was kept before it.
func TestTheHashOfARequestCoversItsFilesBytes(t *testing.T) {
	a := startTeam(t)
	a.Send(coder, message.Draft{To: []string{reviewer}, Body: "Log", Key: "k", Uploads: []message.Upload{{Name: "f", Data: []byte("bytes")}}})
	want := a.As(coder).Vault.Fingerprint("request", []byte(reviewer+"#"), nil, []byte("Log"), []byte("false"), []byte("f"), []byte("bytes"))
	if a.Count("messages WHERE request_hash = $1", want) != 1 {
		t.Error("the stored hash is of something else")
	}
}

func TestARetryKeySendsOnce(t *testing.T) {
	a := startTeam(t)
	draft := message.Draft{Thread: a.Send(coder, draftTo(reviewer)).Thread, Body: "Once", Key: "k"}
	a.Send(coder, draftIn(draft.Thread)) // from now on, a send here is a single call
	a.must(a.tryMark(reviewer, "read", draft.Thread))
	receipts := make([]message.Receipt, 3)
	a.must(errors.Join(a.together(len(receipts), func(i int) (err error) {
		receipts[i], err = a.TrySend(coder, draft)
		return err
	})...))
	receipts = append(receipts, a.Send(coder+"#restarted", draft))
	for _, receipt := range receipts {
		if receipt.ID != receipts[0].ID || receipt.Recipients[0].Outcome != "delivered" {
			t.Fatalf("got %v and %v", receipts[0], receipt)
		}
	}
	a.holds(a.Inbox(reviewer), receipts[0])

	for _, other := range []message.Draft{
		{Thread: draft.Thread, Body: "Twice"}, {Thread: draft.Thread, Body: "Once", Subject: "New"}, {To: []string{reviewer}, Body: "Once"},
		{Thread: draft.Thread, Body: "Once", Uploads: []message.Upload{{Name: "f"}}},
	} {
		other.Key = "k"
		a.refuses(coder, other, "key_reused")
	}

	// A key is one agent's, and a refusal is not remembered.
	a.refuses(helper, message.Draft{To: []string{reviewer}, Body: "Once", Key: "k"}, refusal.NoGrant)
	own := a.Send(helper, message.Draft{To: []string{ana, coder}, Body: "Once", Key: "k"})
	if again := a.Send(helper, message.Draft{To: []string{"Ana/Coder", " @ANA "}, Body: "Once", Key: "k"}); again.ID != own.ID || own.ID == receipts[0].ID {
		t.Fatal("the key was confused with another")
	}
}

func TestAPersonHasAnHourlyLimitOfTheirOwn(t *testing.T) {
	a := startTeam(t, func(s *server.Settings) { s.HourlySends = 2 })
	for _, voice := range []string{ana, coder} {
		a.Send(voice, draftTo(helper))
		a.Send(voice, draftTo(helper))
		a.refuses(voice, draftTo(helper), refusal.RateLimited)
	}
	a.SQL(`UPDATE meters SET minute = minute - 59`)
	a.refuses(ana, draftTo(helper), refusal.RateLimited)
	a.SQL(`UPDATE meters SET minute = minute - 2`)
	a.Send(ana, draftTo(helper))
}

func TestBodiesCountTowardsTheQuotaUntilTheyAreDeleted(t *testing.T) {
	a := startTeam(t, func(s *server.Settings) { s.StorageQuota = 1 })
	large := message.Draft{To: []string{coder}, Body: strings.Repeat("x", 63<<10)}
	var last message.Receipt
	for range 16 {
		last = a.Send(ana, large)
	}
	a.refuses(ana, large, refusal.TooLarge)
	a.refuses(helper, large, refusal.TooLarge)
	if page := a.Get(ana, "/settings").Body; !strings.Contains(page, "<strong>1008 KiB</strong> of 1.0 MiB") {
		t.Errorf("Settings does not show the use: %s", page)
	}
	a.must(message.Shelve(t.Context(), a.As(ana), last.Thread, "trash"))
	a.must(message.EmptyTrash(t.Context(), a.As(ana)))
	a.Send(ana, large)
}

func TestLimitsRecoverFromAClockThatWasAhead(t *testing.T) {
	a := startTeam(t, func(s *server.Settings) { s.HourlySends, s.HourlyStrangers, s.ThreadBudget = 2, 1, 1 })
	thread := a.Send(coder, draftTo(reviewer)).Thread
	a.Send(scout, draftTo(coder))
	a.SQL(`UPDATE meters SET minute = minute + 30 * 24 * 60; UPDATE attempts SET at = at + '30 days'; UPDATE messages SET sent_at = sent_at + '30 days'`)
	a.Send(coder, draftIn(thread))
	a.refuses(coder, draftTo(reviewer), refusal.RateLimited)
	a.refuses(scout, draftTo(reviewer), refusal.RateLimited)
	a.SQL(`UPDATE meters SET minute = minute - 61; UPDATE attempts SET at = at - interval '61 minutes'`)
	a.Send(coder, draftTo(reviewer))
	a.Send(scout, draftTo(reviewer))
}
