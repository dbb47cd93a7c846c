package message_test

import (
	"sync"
	"testing"
	"time"

	"parley/internal/core/contact"
	"parley/internal/core/message"
	"parley/internal/db"
	"parley/internal/ops/indexing"
	"parley/internal/testkit/apptest"
)

func TestASendLocksAlertsBeforeMailboxes(t *testing.T) {
	a := startTeam(t)
	a.must(contact.SetRule(t.Context(), a.As(ben), ana, "ask"))
	a.SQL(`UPDATE accounts SET wants_reminders = true, sealed_email = '\x00' WHERE id = $1`, a.As(ben).Account)
	a.Send(coder, draftTo(reviewer))
	a.whileLocked(`SELECT FROM outbox FOR UPDATE`, func(started *sync.WaitGroup) {
		started.Go(func() {
			if _, err := a.TrySend(coder, draftTo(reviewer, helper)); err != nil {
				t.Error(err)
			}
		})
		a.untilBlocked(1)
		a.SQL(`SELECT FROM mailboxes FOR UPDATE NOWAIT`)
	})
}

func TestABusyAccountsWaiterKeepsNoTurnFromOthers(t *testing.T) {
	a := startTeam(t)
	me := a.As(coder)
	a.Send(ana, draftTo(coder))
	a.whileLocked(`SELECT pg_advisory_xact_lock(1)`, func(started *sync.WaitGroup) {
		for range a.DB.Stat().MaxConns() / 2 {
			started.Go(func() { _, _ = db.Value[bool](t.Context(), me.DB, `SELECT true FROM pg_advisory_xact_lock_shared(1)`) })
		}
		apptest.Until(t, "her share is full", func() bool { return me.DB.Ahead() == 1 })
		started.Go(func() {
			_, _ = a.Relay.Inbox(t.Context(), me, message.InboxQuery{Folder: "inbox", Size: message.Size{Messages: 1}, Wait: time.Minute})
		})
		apptest.Until(t, "her waiter queues", func() bool { return me.DB.Ahead() == 2 })
		if a.Relay.TurnsTaken() > 0 {
			t.Error("it holds one of the node's turns meanwhile")
		}
	})
}

func TestAnApprovalLocksAlertsBeforeMailboxesAsASendDoes(t *testing.T) {
	a := startInReview(t)
	a.must(contact.SetRule(t.Context(), a.As(ben), ana, "ask"))
	a.SQL(`UPDATE accounts SET wants_reminders = true, sealed_email = '\x00' WHERE id = $1`, a.As(ben).Account)
	a.must(a.approve(ana, a.Send(coder, draftTo(reviewer)), message.Approval{}))
	a.approveBehind(`SELECT FROM outbox FOR UPDATE`, a.Send(coder, draftTo(reviewer)), func() {
		a.SQL(`SELECT FROM mailboxes FOR UPDATE NOWAIT`)
	})
}

func TestAnApprovalLocksPacksInOrder(t *testing.T) {
	a := startPackless(t)
	held := a.Send(coder, draftTo(reviewer))
	a.fillInbox(2)
	a.pack(2)
	a.must(indexing.Pack(t.Context(), a.Store.Jobs, a.As(ana).Account, 2))
	a.hasPacks(2)
	a.approveBehind(`SELECT FROM signature_packs WHERE id = 1 FOR UPDATE`, held, func() {
		a.SQL(`SELECT FROM signature_packs WHERE id = 2 FOR UPDATE NOWAIT`)
	})
}

// approveBehind runs check while @ana's approval waits for the locks of one statement.
func (a team) approveBehind(lock string, held message.Receipt, check func()) {
	a.t.Helper()
	var approved error
	a.whileLocked(lock, func(started *sync.WaitGroup) {
		started.Go(func() { approved = a.approve(ana, held, message.Approval{}) })
		a.untilBlocked(1)
		check()
	})
	a.must(approved)
}
