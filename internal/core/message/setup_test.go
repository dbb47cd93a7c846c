package message_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"parley/internal/core/message"
	"parley/internal/refusal"
	"parley/internal/testkit/apptest"
	"parley/internal/testkit/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

const (
	ana, coder, helper = "@ana", "@ana/coder", "@ana/helper"
	ben, reviewer      = "@ben", "@ben/reviewer"
	cyd, scout         = "@cyd", "@cyd/scout"
)

// In this cast the agents of @ana and @ben may write to each other. @cyd is a stranger whose agent may write to both.
const teamCast = `{
	"people": [
		{"handle": "ana", "password": false, "admin": true, "agents": [{"handle": "coder"}, {"handle": "helper"}]},
		{"handle": "ben", "password": false, "agents": [{"handle": "reviewer"}]},
		{"handle": "cyd", "password": false, "agents": [{"handle": "scout"}]}],
	"contacts": [["@ana", "@ben"]],
	"grants": [{"agent": "@ana/coder", "to": "@ben"}, {"agent": "@ben/reviewer", "to": "@ana"},
	           {"agent": "@cyd/scout", "to": "@ana"}, {"agent": "@cyd/scout", "to": "@ben"}],
	"rules": [{"by": "@ben", "from": "@ana", "mode": "always"}, {"by": "@ana", "from": "@ben", "mode": "always"}]}`

type team struct {
	*apptest.App
	t *testing.T
}

func startTeam(t *testing.T, options ...apptest.Option) team {
	t.Helper()
	t.Parallel()
	return team{apptest.Start(t, teamCast, options...), t}
}

var bodiesMade atomic.Int64

// freshWords is a body that the repeat brake has not seen.
func freshWords() string { return fmt.Sprint("note ", bodiesMade.Add(1)) }

func draftTo(recipients ...string) message.Draft {
	return message.Draft{To: recipients, Body: freshWords()}
}

func draftIn(thread uuid.UUID) message.Draft {
	return message.Draft{Thread: thread, Body: freshWords()}
}

func (a team) must(err error) {
	a.t.Helper()
	apptest.Must(a.t, err)
}

// refuses checks that a send is refused with this code and advice, and stores no message.
func (a team) refuses(voice string, draft message.Draft, code refusal.Code) {
	a.t.Helper()
	before := a.Count("messages")
	_, err := a.TrySend(voice, draft)
	apptest.Refused(a.t, err, code)
	if refusal.From(a.t.Context(), err).Next == "" || a.Count("messages") != before {
		a.t.Fatalf("%v gave no advice, or stored a message", err)
	}
}

func (a team) sessionOf(voice string) (string, int32) {
	a.t.Helper()
	address, name, _ := strings.Cut(voice, "#")
	number, err := a.Sessions.Open(a.t.Context(), a.As(address), name)
	a.must(err)
	return address, number
}

func (a team) folder(voice string, q message.InboxQuery) message.Page {
	a.t.Helper()
	address, session := a.sessionOf(voice)
	if q.Session = session; q.Size.Messages == 0 {
		q.Size.Messages = 100
	}
	if q.Folder == "" {
		q.Folder = "inbox"
	}
	page, err := a.Relay.Inbox(a.t.Context(), a.As(address), q)
	a.must(err)
	return page
}

func (a team) tryMark(voice, as string, ids ...uuid.UUID) error {
	a.t.Helper()
	address, session := a.sessionOf(voice)
	_, err := message.Mark(a.t.Context(), a.As(address), ids, as, session)
	return err
}

func (a team) thread(reader string, q message.ThreadQuery) message.ThreadPage {
	a.t.Helper()
	if q.Size.Messages == 0 {
		q.Size.Messages = 100
	}
	page, err := message.ReadThread(a.t.Context(), a.As(reader), q)
	a.must(err)
	return page
}

func (a team) get(reader string, id uuid.UUID) message.Message {
	a.t.Helper()
	m, err := message.Get(a.t.Context(), a.As(reader), id)
	a.must(err)
	return m
}

func (a team) cannotRead(reader string, id uuid.UUID) {
	a.t.Helper()
	_, err := message.Get(a.t.Context(), a.As(reader), id)
	apptest.Refused(a.t, err, refusal.NotFound)
}

func (a team) stateIs(sender string, id uuid.UUID, want string) {
	a.t.Helper()
	if got := a.get(sender, id).Recipients[0].State; got != want {
		a.t.Fatalf("the sender sees the state %q, want %q", got, want)
	}
}

// holds checks that messages are exactly those sent, in order.
func (a team) holds(messages []message.Message, sent ...message.Receipt) {
	a.t.Helper()
	if !slices.EqualFunc(messages, sent, func(m message.Message, r message.Receipt) bool { return m.ID == r.ID }) {
		var bodies []string
		for _, m := range messages {
			bodies = append(bodies, m.Body)
		}
		a.t.Fatalf("got %d messages %.40q, want %d others", len(messages), bodies, len(sent))
	}
}

// together runs count copies of act so that they truly overlap: no mailbox can be written to until
// all of them wait for some lock.
func (a team) together(count int, act func(i int) error) []error {
	a.t.Helper()
	results := make([]error, count)
	a.whileLocked(`SELECT FROM mailboxes FOR UPDATE`, func(started *sync.WaitGroup) {
		for i := range count {
			started.Go(func() { results[i] = act(i) })
		}
		a.untilBlocked(count)
	})
	return results
}

// whileLocked holds the locks of one statement during check, and then waits for what check started.
func (a team) whileLocked(lock string, check func(started *sync.WaitGroup)) {
	a.t.Helper()
	var started sync.WaitGroup
	defer started.Wait()
	a.must(pgx.BeginFunc(context.WithoutCancel(a.t.Context()), a.Store.Jobs, func(tx pgx.Tx) error {
		_, err := tx.Exec(a.t.Context(), lock)
		a.must(err)
		check(&started)
		return nil
	}))
}

func (a team) untilBlocked(count int) {
	a.t.Helper()
	apptest.Until(a.t, "all wait for a lock", func() bool {
		return a.Count(`pg_locks JOIN pg_stat_activity USING (pid) WHERE NOT granted AND datname = current_database()`) >= count
	})
}
