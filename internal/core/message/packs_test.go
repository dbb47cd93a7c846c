package message_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"parley/internal/core/contact"
	"parley/internal/core/message"
	"parley/internal/db"
	"parley/internal/ops/indexing"
	"parley/internal/testkit/apptest"
)

// pack packs @ben's mail on connections of its own, so that pg_stat_activity keeps showing what it last asked.
func (a team) pack(size int) {
	jobs, err := db.OpenJobs(a.t.Context(), a.Store.AdminURL)
	if err == nil {
		defer jobs.Close()
		err = indexing.Pack(a.t.Context(), jobs, a.As(ben).Account, size)
	}
	if err != nil {
		a.t.Error(err)
	}
}

func (a team) hasPacks(want int) {
	a.t.Helper()
	if got := a.Count(`signature_packs WHERE slices IS NOT NULL`); got != want {
		a.t.Fatalf("there are %d packs, want %d", got, want)
	}
}

// startPackless is startInReview with the server's own packer left idle.
func startPackless(t *testing.T) team {
	a := startInReview(t)
	a.Relay.OnSearch = func(int64) {}
	return a
}

func (a team) fillInbox(count int) {
	for range count {
		a.Send(ana, draftTo(reviewer))
	}
}

func TestSearchPagesAcrossPacksAndGaps(t *testing.T) {
	a := startPackless(t)
	var sent []message.Receipt
	for i := range 23 {
		if i%7 > 3 {
			a.fillInbox(1)
			continue
		}
		sent = slices.Insert(sent, 0, a.Send(ana, message.Draft{To: []string{reviewer}, Body: fmt.Sprint("walrus ", i)}))
	}
	a.pack(2)
	a.hasPacks(11)
	a.SQL(`DELETE FROM signature_packs WHERE id IN (1, 5)`)
	var found []message.Message
	for q, more := (message.SearchQuery{Size: message.Size{Messages: 3}}), true; more; {
		page := a.searchPage(reviewer, "walrus", q)
		found, q.After, more = append(found, page.Messages...), page.Cursor, page.More
	}
	a.holds(found, sent...)
	a.holds(a.search(helper, "walrus"))

	a.pack(3)
	a.hasPacks(11) // each gap has a small one, and the newest message has none
	a.SQL(`UPDATE signature_packs SET slices = decode(repeat('00', length(slices)), 'hex')`)
	a.holds(a.search(reviewer, "walrus"), sent[0]) // which shows that packs are read
}

func TestAMessageApprovedLateIsFoundAmongPackedOnes(t *testing.T) {
	a := startPackless(t)
	held := a.Send(coder, message.Draft{To: []string{reviewer}, Body: "walrus"})
	a.fillInbox(4)
	a.pack(2)
	a.hasPacks(2)
	a.must(a.approve(ana, held, message.Approval{}))
	a.holds(a.search(reviewer, "walrus"), held)
	a.hasPacks(1)
}

func TestAPackWaitsForAWriterThatMissedItsClaim(t *testing.T) {
	a := startPackless(t)
	held := a.Send(coder, message.Draft{To: []string{reviewer}, Body: "walrus"})
	a.fillInbox(2)
	admin, err := db.ConnectAdmin(t.Context(), a.Store.AdminURL)
	a.must(err)
	defer admin.Close(t.Context())
	var approved error
	// An approval writes to the activity log after it has stored the keys.
	a.whileLocked(`LOCK activity IN SHARE MODE`, func(started *sync.WaitGroup) {
		started.Go(func() { approved = a.approve(ana, held, message.Approval{}) })
		a.untilBlocked(1)
		started.Go(func() { a.pack(2) })
		apptest.Until(t, "the packer waits, or is done", func() (yes bool) {
			a.must(admin.QueryRow(t.Context(), `SELECT EXISTS (SELECT FROM signature_packs WHERE slices IS NOT NULL) OR EXISTS (
				SELECT FROM pg_stat_activity WHERE datname = current_database() AND query LIKE 'SELECT pg_snapshot_xmin%')`).Scan(&yes))
			return yes
		})
	})
	a.must(approved)
	a.hasPacks(1)
	a.holds(a.search(reviewer, "walrus"), held)
}

func TestASignatureLeavesItsPackWithItsKey(t *testing.T) {
	a := startPackless(t)
	a.must(contact.SetRule(t.Context(), a.As(ben), cyd, "ask"))
	a.fillInbox(2)
	request := a.Send(scout, draftTo(reviewer))
	a.fillInbox(3)
	a.pack(2)
	a.hasPacks(3)
	a.must(message.AnswerRequest(t.Context(), a.As(ben), request.ID, "decline", false))
	a.hasPacks(2)
	if a.Count(`signature_packs WHERE after_id < $1 AND last_id >= $1`, request.ID) > 0 {
		t.Fatal("the declined message is still in a pack")
	}
}

func TestALargeMailboxIsPackedOnceItIsSearched(t *testing.T) {
	a := startTeam(t)
	sent := a.Send(ana, message.Draft{To: []string{reviewer}, Body: "walrus"})
	a.SQL(`INSERT INTO message_keys SELECT vault_id, ('f' || lpad(to_hex(n), 31, '0'))::uuid, '', decode(repeat('00', 32), 'hex')
		FROM message_keys, generate_series(1, $1::integer) n`, indexing.PackSize)
	a.holds(a.search(reviewer, "walrus"), sent)
	apptest.Until(t, "the server packs it", func() bool { return a.Count(`signature_packs WHERE slices IS NOT NULL`) > 0 })
	a.holds(a.search(reviewer, "walrus"), sent)
	if others := a.Count(`signature_packs WHERE vault_id <> $1`, a.As(ben).Account); others > 0 {
		t.Errorf("%d packs are for mail that nobody searched", others)
	}

	// Those ids are in the future, so this is as if it came from a node whose clock is behind.
	late := a.Send(ana, message.Draft{To: []string{reviewer}, Body: "narwhal"})
	a.holds(a.search(reviewer, "narwhal"), late)
}

func TestAPostApprovedDuringASearchIsFoundOnce(t *testing.T) {
	// Each policy stops the search at a lock, inside a statement that has taken its snapshot.
	for name, stop := range map[string]string{
		"after the packs are read":     `ON signature_packs AS RESTRICTIVE TO parley_reader USING (is_through())`,
		"after the account is scanned": `ON messages AS RESTRICTIVE TO parley_reader USING (state <> 'held' OR is_through())`,
	} {
		t.Run(name, func(t *testing.T) {
			a := startPackless(t)
			a.SQL(`UPDATE seats SET review = true`)
			held := a.Send(coder, message.Draft{Project: "home", Body: "walrus"})
			a.Send(ana, message.Draft{Project: "home", Body: "later"})
			var home int64
			a.must(a.Store.Jobs.QueryRow(t.Context(), `SELECT project_id FROM messages WHERE id = $1`, held.ID).Scan(&home))
			if strings.Contains(stop, "signature_packs") {
				a.must(indexing.Pack(t.Context(), a.Store.Jobs, home, 1))
			}
			admin, err := db.ConnectAdmin(t.Context(), a.Store.AdminURL)
			a.must(err)
			defer admin.Close(t.Context())
			_, err = admin.Exec(t.Context(), `
				CREATE FUNCTION parley_api.is_through() RETURNS boolean
				RETURN current_query() NOT LIKE '%get_bit%' AND current_query() NOT LIKE '%run_ends%' OR pg_advisory_xact_lock_shared(1) IS NOT NULL;
				GRANT EXECUTE ON FUNCTION parley_api.is_through TO parley_reader;
				CREATE POLICY stop `+stop)
			a.must(err)

			var found []message.Message
			a.whileLocked(`SELECT pg_advisory_xact_lock(1)`, func(started *sync.WaitGroup) {
				started.Go(func() { found = a.search(ana, "walrus") })
				a.untilBlocked(1)
				a.must(a.approve(ana, held, message.Approval{}))
			})
			a.holds(found, held)
		})
	}
}
