package outbox_test

import (
	"fmt"
	"strings"
	"testing"

	"parley/internal/core/message"
)

// behindAPage sends a message that wakes, after more than a page of mail that does not.
func (w world) behindAPage(quiet ...string) message.Receipt {
	for _, body := range quiet {
		w.Send("@ben", message.Draft{To: []string{reviewer}, Body: body, NoReply: true})
	}
	return w.Send("@ben", toReviewer("Behind the page"))
}

func (w world) readsOnePage() {
	ids := w.Call(reviewer, "check_inbox", object{}).Get("messages.#.id").Value()
	w.Call(reviewer, "mark_messages", object{"ids": ids, "as": "read"})
}

func TestMailThatDidNotFitAPageIsAnEventAgain(t *testing.T) {
	t.Parallel()
	r := newReceiver(t)
	r.subscribe(r.params(""))
	params := object{"name": "message.received"}
	poll := func(why, wanted string) {
		t.Helper()
		got := r.rpc(reviewer, "events/poll", params)
		want(t, why, got.Get("result.events.#.data.message").Raw, wanted)
		params["cursor"] = got.Get("result.cursor").Str
	}
	tend := func() { r.Node(trusting(r.Server)) } // a node tends webhooks when it starts
	poll("at first", "[]")
	for _, quiet := range [][]string{strings.Fields(strings.Repeat("FYI ", 21)), {strings.Repeat("long ", 12000)}} {
		sent := r.behindAPage(quiet...)
		first := r.hears("the send", sent.ID)
		poll("the send", fmt.Sprintf(`["%s"]`, sent.ID))
		r.SQL(`SELECT tend_webhooks(agent_id), nudge('webhook', id) FROM webhooks`)
		tend()
		r.hearsNothing("while nothing is read")
		poll("while nothing is read", "[]")

		r.readsOnePage()
		tend()
		again := r.hears("after a page", sent.ID)
		want(t, "it passes for a repeat", again.Get("eventId").Str == first.Get("eventId").Str ||
			again.header.Get("Webhook-Id") == first.header.Get("Webhook-Id"), false)
		poll("after a page", fmt.Sprintf(`["%s"]`, sent.ID))
		poll("once it has been told again", "[]")
		r.hearsNothing("once it has been told again")
		r.readsOnePage()
	}
}
