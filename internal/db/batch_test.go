package db_test

import (
	"fmt"
	"testing"
	"time"

	"parley/internal/core/message"
	"parley/internal/db"
	"parley/internal/refusal"
	"parley/internal/testkit/apptest"
)

// jam is a node whose sends queue, in the order given, until it is released.
type jam struct {
	*apptest.App
	t       *testing.T
	release func()
	opened  message.Receipt
}

func newJam(t *testing.T, patience time.Duration) jam {
	j := warmNode(t)
	j.release = j.DB.BlockSlot(patience)
	return j
}

func warmNode(t *testing.T) jam {
	j := jam{App: apptest.Start(t, apptest.Pair), t: t}
	// The first send to each destination takes an extra call, to learn whose keys it needs.
	j.opened = j.Send("@ana/coder", toward("@ben/reviewer", "first"))
	j.Send("@ana/coder", message.Draft{Thread: j.opened.Thread, Body: "second"})
	j.Send("@ben/reviewer", toward("@ana/coder", "third"))
	j.Send("@cyd/scout", toward("@cyd", "fourth"))
	return j
}

func toward(address, body string) message.Draft {
	return message.Draft{To: []string{address}, Body: body}
}

func (j jam) queue(voice string, draft message.Draft) <-chan error {
	done, ahead := make(chan error, 1), j.DB.Queued()
	go func() {
		_, err := j.TrySend(voice, draft)
		done <- err
	}()
	apptest.Until(j.t, "the send is queued", func() bool { return j.DB.Queued() > ahead })
	return done
}

func TestQueuedSendsShareOneCommitAndKeepTheirAuthors(t *testing.T) {
	t.Parallel()
	j := newJam(t, time.Hour)
	var sends []<-chan error
	for i := range 4 {
		sends = append(sends, j.queue("@ana/coder", toward("@ben/reviewer", fmt.Sprint("question ", i))),
			j.queue("@ben/reviewer", toward("@ana/coder", fmt.Sprint("answer ", i))))
	}
	j.release()
	for _, done := range sends {
		apptest.Must(t, <-done)
	}
	if commits := j.Count(`(SELECT DISTINCT xmin::text FROM messages) commits`); commits != 4+1 {
		t.Errorf("eight queued sends took %d commits, want 1", commits-4)
	}
	if disordered := j.Count(`copies a JOIN copies b USING (party_id, outgoing) WHERE a.message_id < b.message_id AND a.position >= b.position`); disordered > 0 {
		t.Errorf("%d pairs of copies tie or are out of order", disordered)
	}
	if questions, answers := len(j.Inbox("@ben/reviewer")), len(j.Inbox("@ana/coder")); questions != 2+4 || answers != 1+4 {
		t.Errorf("the inboxes hold %d and %d messages, want 6 and 5", questions, answers)
	}
}

func TestAReplyAndANewThreadShareACommit(t *testing.T) {
	t.Parallel()
	j := newJam(t, time.Hour)
	reply := j.queue("@ana/coder", message.Draft{Thread: j.opened.Thread, Body: "reply"})
	opening := j.queue("@ana/coder", toward("@ben/reviewer", "opening"))
	j.release()
	apptest.Must(t, <-reply)
	apptest.Must(t, <-opening)
	if sides := j.Count(`participants WHERE active_at = (SELECT max(sent_at) FROM messages)`); sides != 4 {
		t.Errorf("the commit stored %d sides of threads, want both of each", sides)
	}
}

func TestARefusalFailsNoNeighbour(t *testing.T) {
	t.Parallel()
	j := newJam(t, time.Hour)
	before := j.queue("@ana/coder", toward("@ben/reviewer", "before"))
	limited := j.queue("@cyd/scout", toward("@cyd", "refused"))
	revoked := j.queue("@ben/reviewer", toward("@ana/coder", "revoked"))
	after := j.queue("@ana/coder", toward("@ben/reviewer", "after"))
	j.SQL(`UPDATE credentials SET revoked_at = now() WHERE party_id = (party_at('@ben/reviewer')).id`)
	j.SQL(`UPDATE meters SET this_minute = 1000000 WHERE account_id = (party_at('@cyd')).id`)
	trips := j.DB.RoundTrips()
	j.release()
	apptest.Must(t, <-before)
	apptest.Refused(t, <-limited, refusal.RateLimited)
	apptest.Refused(t, <-revoked, refusal.Unauthenticated)
	apptest.Must(t, <-after)
	if stored, trips := j.Count("messages")-4, j.DB.RoundTrips()-trips; stored != 2 || trips != 1 {
		t.Errorf("%d messages were stored in %d transactions, want 2 in 1", stored, trips)
	}
}

func TestBrakesAndRetryKeysSeeTheSendsThatTheyQueuedWith(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name    string
		key     string
		opens   bool
		stored  int
		refused int
	}{
		{"the same words three times", "", false, 2, 1},
		{"one key three times", "retry", false, 1, 0},
		{"one key for three new threads", "retry", true, 1, 0},
	} {
		j := newJam(t, time.Hour)
		draft := message.Draft{Thread: j.opened.Thread, Body: "Again"}
		if c.opens {
			draft = toward("@ben/reviewer", "Again")
		}
		draft.Key = c.key
		var sends []<-chan error
		for range 3 {
			sends = append(sends, j.queue("@ana/coder", draft))
		}
		j.release()
		refused := 0
		for _, done := range sends {
			if err := <-done; err != nil {
				apptest.Refused(t, err, "repeated")
				refused++
			}
		}
		if stored := j.Count("messages") - 4; stored != c.stored || refused != c.refused {
			t.Errorf("%s: %d were stored and %d refused, want %d and %d", c.name, stored, refused, c.stored, c.refused)
		}
	}
}

func TestQueuedRepliesInOneThreadShareACommit(t *testing.T) {
	t.Parallel()
	j := newJam(t, time.Hour)
	first := j.queue("@ana/coder", message.Draft{Thread: j.opened.Thread, Body: "One"})
	second := j.queue("@ana/coder", message.Draft{Thread: j.opened.Thread, Body: "Two"})
	j.release()
	apptest.Must(t, <-first)
	apptest.Must(t, <-second)
	if commits := j.Count(`(SELECT DISTINCT xmin::text FROM messages) commits`); commits != 4+1 {
		t.Errorf("two queued replies took %d commits, want 1", commits-4)
	}
}

func TestASendThatWaitsForALockHoldsUpNoNeighbour(t *testing.T) {
	t.Parallel()
	j := newJam(t, time.Hour)
	holder, err := j.Store.Jobs.Begin(t.Context())
	apptest.Must(t, err)
	defer holder.Rollback(t.Context()) //nolint:errcheck // it has ended, unless the test failed
	_, err = holder.Exec(t.Context(), `SELECT FROM threads WHERE id = $1 FOR UPDATE`, j.opened.Thread)
	apptest.Must(t, err)

	blocked := j.queue("@ana/coder", message.Draft{Thread: j.opened.Thread, Body: "blocked"})
	free := j.queue("@ben/reviewer", toward("@ana/coder", "free"))
	j.release()
	apptest.Must(t, <-free)
	apptest.Must(t, holder.Rollback(t.Context()))
	apptest.Must(t, <-blocked)
}

func TestASendGoesAheadWhenItsSlotIsStuck(t *testing.T) {
	t.Parallel()
	j := newJam(t, time.Millisecond)
	j.Send("@ana/coder", toward("@ben/reviewer", "alone"))
	j.release()
	if stored := j.Count("messages"); stored != 4+1 {
		t.Errorf("%d messages were stored, want 1", stored-4)
	}
}

func TestMoreSendsThanFitInABatchGoInTheNext(t *testing.T) {
	t.Parallel()
	j := newJam(t, time.Hour)
	voices := [][2]string{{"@ana/coder", "@ben/reviewer"}, {"@ben/reviewer", "@ana/coder"}, {"@cyd/scout", "@cyd"}}
	var sends []<-chan error
	for i := range db.FullBatch + 1 {
		voice := voices[i%3]
		sends = append(sends, j.queue(voice[0], toward(voice[1], fmt.Sprint("message ", i))))
	}
	j.release()
	for _, done := range sends {
		apptest.Must(t, <-done)
	}
	if commits := j.Count(`(SELECT DISTINCT xmin::text FROM messages) commits`); commits != 4+2 {
		t.Errorf("one more than a full batch took %d commits, want 2", commits-4)
	}
}

func TestQueuedSendsKeepTheirOwnRecipients(t *testing.T) {
	t.Parallel()
	j := warmNode(t)
	pair := message.Draft{To: []string{"@ben/reviewer", "@ana"}, Body: "to two"}
	j.Send("@ana/coder", pair)
	release := j.DB.BlockSlot(time.Hour)
	sends := []<-chan error{
		j.queue("@cyd/scout", toward("@cyd", "to one")), j.queue("@ana/coder", pair), j.queue("@ben/reviewer", toward("@ana/coder", "to another")),
	}
	release()
	for _, done := range sends {
		apptest.Must(t, <-done)
	}
	for reader, want := range map[string]int{"@cyd": 2, "@ana": 2, "@ben/reviewer": 4, "@ana/coder": 2} {
		if got := j.Count(`copies WHERE party_id = (party_at($1)).id AND NOT outgoing`, reader); got != want {
			t.Errorf("%s has %d messages, want %d", reader, got, want)
		}
	}
	if commits := j.Count(`(SELECT DISTINCT xmin::text FROM messages) commits`); commits != 5+1 {
		t.Errorf("three queued sends took %d commits, want 1", commits-5)
	}
}

func TestEachQueuedSendIsJudgedUnderItsOwnCredential(t *testing.T) {
	t.Parallel()
	for code, arrange := range map[refusal.Code]string{
		refusal.InsufficientScope: `UPDATE credentials SET read_only = true WHERE party_id = (party_at('@ana/coder')).id`,
		// The brake reads the thread under the row policies.
		"no_reply_wanted": `WITH marked AS (UPDATE messages SET no_reply = true, author_id = 0) UPDATE threads SET has_no_reply = true`,
	} {
		j := newJam(t, time.Hour)
		refused := j.queue("@ana/coder", message.Draft{Thread: j.opened.Thread, Body: "refused"})
		outsider := j.queue("@cyd/scout", toward("@cyd", "sent"))
		j.SQL(arrange)
		j.release()
		apptest.Refused(t, <-refused, code)
		apptest.Must(t, <-outsider)
	}
}

func TestQueuedSendsEachCountAndTakeTheirOwnPosition(t *testing.T) {
	t.Parallel()
	j := newJam(t, time.Hour)
	var sends []<-chan error
	for i := range 4 {
		sends = append(sends, j.queue("@ana/coder", toward("@ben/reviewer", fmt.Sprint("question ", i))))
	}
	j.release()
	for _, done := range sends {
		apptest.Must(t, <-done)
	}
	if j.Count(`meters WHERE account_id = (party_at('@ana')).id AND this_minute + earlier_total = 2 + 4`) != 1 {
		t.Error("the hourly limit missed a send")
	}
	if tied := j.Count(`(SELECT FROM copies GROUP BY party_id, position HAVING count(*) > 1) tied`); tied > 0 {
		t.Errorf("%d positions are shared", tied)
	}
	if ahead := j.Count(`copies c JOIN mailboxes m USING (party_id) WHERE NOT outgoing AND c.position > m.position`); ahead > 0 {
		t.Errorf("%d copies lie past their inbox's counter, so later mail could land behind a cursor", ahead)
	}
}
