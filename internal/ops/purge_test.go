package ops_test

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/google/uuid"

	"parley/internal/core/message"
	"parley/internal/ops/operator"
	"parley/internal/server"
	"parley/internal/testkit/apptest"
)

// fill makes mail of every kind, and returns the ids of its messages and threads.
func (w world) fill() (ids []any) {
	ctx := w.t.Context()
	task := w.Send("@ana/coder", message.Draft{To: []string{"@ben/reviewer"}, Body: "walrus task", TaskState: message.Submitted, Uploads: notes})
	request := w.write("@cyd", "walrus request", "@ana/coder")
	accepted := w.write("@cyd", "walrus accepted", "@ana/coder")
	must(w.t, message.AnswerRequest(ctx, w.As("@ana"), accepted.ID, "once", true))
	must(w.t, message.See(ctx, w.As("@ana"), accepted.ID))
	w.SQL(`INSERT INTO pauses (thread_id, account_id) VALUES ($1, $2)`, accepted.Thread, w.As("@ana").Account)
	w.Call("@ana/coder", "ask_owner", apptest.Args{"question": "walrus?", "choices": []string{"yes", "no"}, "wait_seconds": 0})
	for _, sent := range []message.Receipt{
		task, request, accepted,
		w.Send("@ben/reviewer", message.Draft{Thread: task.Thread, Body: "walrus working", Task: task.ID, TaskState: "working"}),
		w.write("@ana/drafter", "walrus held", "@ben"),
		w.Send("@ben", message.Draft{Project: "ben/launch", Body: "walrus post for @ana/coder", Uploads: notes}),
	} {
		ids = append(ids, sent.ID, sent.Thread)
	}
	for _, id := range column(w.t, w.Store.Jobs, `SELECT unnest(ARRAY[message_id, thread_id])::text FROM questions`) {
		ids = append(ids, id)
	}
	return ids
}

func TestMailIsThereAtDay179AndGoneFromEveryTableAtDay181(t *testing.T) {
	w := start(t)
	ids := w.fill()
	held := w.tablesWith(ids...)
	for _, table := range []string{"attachments", "tasks", "task_steps", "questions", "grants", "review_queue", "message_keys", "thread_views", "pauses"} {
		if !slices.Contains(held, table) {
			t.Errorf("the mail has nothing in %s", table)
		}
	}
	found := w.find("@ana", "walrus")
	says(t, found, "walrus post")

	w.pass(179 * day)
	equal(t, "messages purged at day 179", w.purge().Messages, 0)
	equal(t, "tables at day 179", fmt.Sprint(w.tablesWith(ids...)), fmt.Sprint(held))
	equal(t, "found at day 179", w.find("@ana", "walrus"), found)

	w.pass(2 * day)
	for _, reader := range []string{"@ana", "@ana/coder", "@ben", "@cyd"} {
		equal(t, reader+" finds before the purge", w.find(reader, "walrus"), "")
	}
	w.write("@ben", "fresh", "@ana/coder")
	equal(t, "the inbox before the purge", w.Call("@ana/coder", "check_inbox", apptest.Args{"limit": 1}).Get("messages.0.untrusted.body").Str, "fresh")
	file := column(t, w.Store.Jobs, `SELECT id::text FROM files`)[0]
	equal(t, "an expired attachment", w.Get("@ana", "/attachments/"+file).Status, http.StatusNotFound)
	for _, path := range []string{"/", "/threads", fmt.Sprint("/threads/", ids[1]), "/projects/ben/launch", "/agents/coder"} {
		w.page("@ana", path)
	}

	equal(t, "messages purged at day 181", w.purge().Messages, 7)
	equal(t, "tables at day 181", fmt.Sprint(w.tablesWith(ids...)), "[]")
	apptest.Until(t, "the file is removed", func() bool { return w.tablesWith(file) == nil })
	equal(t, "accounts still charged for attachments", w.Count(`meters WHERE attachment_bytes <> 0`), 0)
	equal(t, "fresh mail", w.find("@ana", "fresh"), "fresh")
}

func TestApprovalAndAcceptanceStartTheClockAndRejectionDoesNot(t *testing.T) {
	w := start(t)
	ana := w.As("@ana")
	approved, rejected := w.write("@ana/drafter", "approved", "@ben"), w.write("@ana/drafter", "rejected", "@ben")
	accepted, late := w.write("@cyd", "accepted", "@ana/coder", "@ben"), w.write("@cyd", "late", "@ana/coder")
	w.pass(100 * day)
	_, err := message.Approve(t.Context(), ana, approved.ID, message.Approval{})
	must(t, err)
	must(t, message.Reject(t.Context(), ana, rejected.ID, "No"))
	must(t, message.AnswerRequest(t.Context(), ana, accepted.ID, "once", false))

	w.pass(179 * day)
	failsSaying(t, message.AnswerRequest(t.Context(), ana, late.ID, "once", false), "not waiting")
	equal(t, "purged", w.purge().Messages, 2)
	for _, reader := range []string{"@ana/drafter", "@ben"} {
		equal(t, reader, w.read(reader, approved.Thread), "approved")
	}
	for reader, want := range map[string]string{"@ana/coder": "accepted", "@cyd": "accepted", "@ben": ""} {
		equal(t, reader, w.read(reader, accepted.Thread), want)
	}
	equal(t, "keys of one who got it on day 0", w.Count(`message_keys WHERE message_id = $1 AND vault_id = $2`, accepted.ID, w.As("@ben").Account), 0)
	w.pass(2 * day)
	equal(t, "purged", w.purge().Messages, 2)
}

func TestAThreadOutlivesItsOpeningMessage(t *testing.T) {
	w := start(t)
	first := w.Send("@ana/coder", message.Draft{To: []string{"@ben/reviewer"}, Subject: "Old", Body: "first", TaskState: message.Submitted})
	w.pass(100 * day)
	w.Send("@ben/reviewer", message.Draft{Thread: first.Thread, Body: "second"})
	w.pass(81 * day)
	want := "second"
	for _, body := range []string{"unpurged", "purged"} {
		w.Send("@ana/coder", message.Draft{Thread: first.Thread, Body: body})
		want += " " + body
		equal(t, "the thread", w.read("@ben/reviewer", first.Thread), want)
		says(t, w.page("@ben", "/threads/"+first.Thread.String()), body)
		says(t, w.Call("@ben/reviewer", "list_threads", apptest.Args{}).Raw, first.Thread.String())
		w.Call("@ana/coder", "whoami", apptest.Args{})
		w.purge()
	}
	equal(t, "tables with the opening", fmt.Sprint(w.tablesWith(first.ID)), "[messages threads]") // as opening_id
}

func TestTrashGoesAtDay31ForOneAccountAlone(t *testing.T) {
	w := start(t)
	ana := w.As("@ana")
	shared := w.Send("@ben", message.Draft{To: []string{"@ana", "@ana/coder"}, Body: "shared", Uploads: notes})
	private := w.Send("@ana", message.Draft{To: []string{"@ana/coder"}, Body: "private", Uploads: notes})
	revived, restored := w.write("@ben", "revived", "@ana", "@ana/coder"), w.write("@ben", "restored", "@ana")
	agents := w.write("@ben", "agents", "@ana/coder")
	must(t, message.See(t.Context(), ana, shared.ID))
	for _, thread := range []uuid.UUID{shared.Thread, private.Thread, revived.Thread, restored.Thread} {
		must(t, message.Shelve(t.Context(), ana, thread, "trash"))
	}
	w.Call("@ana/coder", "mark_messages", apptest.Args{"ids": []uuid.UUID{agents.Thread}, "as": "trash"})
	w.pass(29 * day)
	w.Send("@ben", message.Draft{Thread: revived.Thread, Body: "again"})
	must(t, message.Shelve(t.Context(), ana, restored.Thread, "inbox"))
	equal(t, "purged at day 29", w.purge().Trashed, 0)

	w.pass(2 * day)
	equal(t, "purged at day 31", w.purge().Trashed, 2)
	equal(t, "tables with what nobody else held", fmt.Sprint(w.tablesWith(private.ID, private.Thread)), "[]")
	for _, reader := range []string{"@ana", "@ana/coder"} {
		equal(t, reader, w.read(reader, shared.Thread)+w.find(reader, "shared"), "")
	}
	equal(t, "her keys", w.Count(`message_keys WHERE message_id = $1 AND vault_id = $2`, shared.ID, ana.Account), 0)
	equal(t, "a thread with new mail", w.read("@ana", revived.Thread), "revived again")
	equal(t, "a thread moved back", w.read("@ana", restored.Thread), "restored")
	equal(t, "what her agent trashed", w.read("@ana", agents.Thread), "agents")

	his, err := message.Get(t.Context(), w.As("@ben"), shared.ID)
	must(t, err)
	equal(t, "his receipt", his.Recipients[0].State, "read")
	w.Download("@ben", his.Files[0].ID)
	w.Send("@ben", message.Draft{Thread: shared.Thread, Body: "later"})
	must(t, message.Shelve(t.Context(), ana, shared.Thread, "inbox"))
	equal(t, "after new mail", w.read("@ana", shared.Thread), "later")
}

func TestEmptyTrashIsAtOnceEvenForALongThread(t *testing.T) {
	w := start(t)
	long, others := w.write("@ben", "long", "@ana"), w.write("@ben", "others", "@cyd")
	for range 205 {
		w.Send("@ben", message.Draft{Thread: long.Thread, Body: "long"})
	}
	must(t, message.Shelve(t.Context(), w.As("@ana"), long.Thread, "trash"))
	must(t, message.Shelve(t.Context(), w.As("@cyd"), others.Thread, "trash"))
	says(t, w.page("@ana", "/threads?folder=trash"), "Empty trash")
	w.post("@ana", "/trash/empty", http.StatusNoContent)
	says(t, w.page("@ana", "/threads?folder=trash"), "The trash is empty")
	equal(t, "her keys", w.Count(`message_keys WHERE vault_id = $1`, w.As("@ana").Account), 0)
	equal(t, "another's trash", w.read("@cyd", others.Thread), "others")
	equal(t, "messages", w.Count(`messages`), 207)

	w.pass(181 * day)
	equal(t, "purged over several batches", w.purge().Messages, 207)
}

func TestTheServerPurgesWhatHasLapsed(t *testing.T) {
	w := start(t, func(s *server.Settings) { s.Upkeep = 200 * time.Millisecond })
	_, err := operator.Invite(t.Context(), w.Store.Jobs)
	must(t, err)
	w.SQL(`SELECT open_browser_session((party_at('@ben')).id, 'proof', 'p'), attempt('any', 1, '1 hour')`)
	w.SQL(`INSERT INTO oauth_clients VALUES ('id', 'sealed', now() + interval '1 day')`)
	lapsing := []string{"invites", "attempts", "activity", "oauth_clients", "credentials WHERE expires_at < 'infinity'"}
	equal(t, "purged early", len(w.purge().Rows), 0)
	w.pass(181 * day)
	for _, rows := range lapsing {
		apptest.Until(t, rows+" are gone", func() bool { return w.Count(rows) == 0 })
	}
	equal(t, "a static token works", w.works(w.Tokens["@ana/coder"]), true)
}

func TestUnsealedContentIsCounted(t *testing.T) {
	w := start(t)
	ids := w.fill()
	unsealed := func() string {
		found, err := operator.Unsealed(t.Context(), w.Store.Jobs)
		must(t, err)
		return fmt.Sprint(found)
	}
	equal(t, "unsealed", unsealed(), "map[]")
	w.SQL(`UPDATE messages SET sealed_subject = 'Hi', sealed_body = '\x01'::bytea || 'Plain words, behind the byte that ciphertext has' WHERE id = $1`, ids[0])
	equal(t, "unsealed", unsealed(), "map[messages.sealed_body:1 messages.sealed_subject:1]")
}
