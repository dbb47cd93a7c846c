package mcp_test

import (
	"testing"

	"github.com/tidwall/gjson"

	"parley/internal/testkit/apptest"
	"parley/internal/testkit/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

type args = apptest.Args

const coder, reviewer, scout = "@ana/coder", "@ben/reviewer", "@cyd/scout"

// expect checks paths and values, given in turn.
func expect(t *testing.T, result gjson.Result, pairs ...string) {
	t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		if got := result.Get(pairs[i]).String(); got != pairs[i+1] {
			t.Errorf("%s is %q, want %q, in %.600s", pairs[i], got, pairs[i+1], result.Raw)
		}
	}
}

func TestQuestionAndAnswer(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair)

	expect(t, app.Call(coder, "find_recipients", args{"query": "Ben"}), "people.0.address", "@ben", "agents.0.reachable", "true")
	sent := app.Call(coder+"#api", "post_message", args{
		"to": []string{reviewer}, "subject": "Schema", "body": "Is orders.total in cents?",
		"attachments": []args{{"name": "schema.sql", "text": "total bigint"}},
	})
	expect(t, sent, "state", "sent", "recipients.0.outcome", "delivered")
	id, thread := sent.Get("id").Str, sent.Get("thread").Str
	expect(t, app.Call(coder+"#api", "whoami", nil), "owner", "@ana", "session.untrusted.name", "api", "awaiting.0", thread, "projects.0.project", "ana/home")

	question := app.Call(reviewer, "check_inbox", nil).Get("messages.0")
	expect(t, question, "id", id, "label.author", coder, "label.kind", "agent", "label.speaks_for", "@ana", "label.relation", "contact",
		"untrusted.subject", "Schema", "untrusted.body", "Is orders.total in cents?")
	expect(t, app.Call(reviewer, "read_attachment", args{"id": question.Get("untrusted.attachments.0.id").Str, "offset": -6}), "untrusted.text", "bigint")
	answer := app.Call(reviewer, "post_message", args{"reply_to": id, "body": "Yes, cents."}).Get("id").Str
	expect(t, app.Call(reviewer, "check_inbox", nil), "messages.#", "0")

	expect(t, app.Call(coder+"#docs", "check_inbox", nil), "messages.#", "0")
	expect(t, app.Call(coder+"#api", "check_inbox", nil), "messages.0.id", answer, "messages.0.reply_to", id)
	expect(t, app.Call(coder, "read_thread", args{"thread": thread}), "messages.#", "2", "messages.0.recipients.0.state", "read")
	expect(t, app.Call(coder, "list_threads", nil), "threads.0.id", thread, "threads.0.unread", "1", "threads.0.untrusted.subject", "Schema")
	expect(t, app.Call(reviewer, "search_messages", args{"query": "ORDERS.total"}), "messages.#", "1", "messages.0.id", id)
	expect(t, app.Call(coder+"#api", "mark_messages", args{"ids": thread, "as": "read"}), "changed.0", answer)
	expect(t, app.TryCall(scout, "read_thread", args{"thread": thread}), "error.code", "not_found")
	expect(t, app.TryCall(scout, "post_message", args{"to": reviewer, "body": "Hello"}), "error.code", "no_grant")
	expect(t, app.Call(coder, "post_message", args{"project": "home", "body": "A note for my siblings."}), "state", "sent")
	expect(t, app.Call(coder, "list_threads", args{"project": "ana/home"}), "threads.0.untrusted.preview", "A note for my siblings.")
}
