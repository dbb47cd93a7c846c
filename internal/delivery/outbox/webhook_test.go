package outbox_test

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"parley/internal/core/message"
	"parley/internal/testkit/apptest"
)

func toReviewer(body string) message.Draft { return message.Draft{To: []string{reviewer}, Body: body} }

func TestEachWayIntoTheInboxWakesOnce(t *testing.T) {
	t.Parallel()
	r := newReceiver(t)
	r.Send("@ben", toReviewer("Before the webhook"))
	want(t, "outbox rows with no webhook", r.Count("outbox WHERE kind = 'webhook'"), 0)
	id := r.subscribe(r.params("api")).Get("id").Str

	sent := r.Send("@ana/coder", toReviewer("Private words"))
	got := r.hears("a send", sent.ID)
	want(t, "data", got.Get("data").Raw, fmt.Sprintf(`{"message":"%s","thread":"%s","unread":2,"reason":"message"}`, sent.ID, sent.Thread))
	want(t, "fields", got.Get("@keys").Raw, `["eventId","name","timestamp","data","cursor"]`)
	want(t, "subscription", got.header.Get("X-MCP-Subscription-Id"), id)

	r.Send("@ben", message.Draft{To: []string{reviewer}, Body: "Thanks", NoReply: true})
	r.Send(reviewer+"#api", toReviewer("For my siblings"))
	r.Inbox(reviewer + "#other")
	siblings := r.Send("@ben", message.Draft{To: []string{reviewer + "#other"}, Body: "For one session"})
	request := r.Send("@cyd", toReviewer("From a stranger"))
	r.subscribe(r.params("api"))
	r.hearsNothing("no reply wanted, its own, a sibling's, or in requests")

	answer := func(person, path string, form url.Values) {
		t.Helper()
		if got := r.Post(person, path, form); got.Status >= 300 {
			t.Fatalf("%s: %d %s", path, got.Status, got.Body)
		}
	}
	answer("@ben", "/messages/"+request.ID.String()+"/answer", url.Values{"answer": {"once"}})
	r.hears("an acceptance", request.ID)

	r.SQL(`UPDATE grants SET review = true`)
	held := r.Send("@ana/coder", toReviewer("Held"))
	r.hearsNothing("a held message")
	answer("@ana", "/messages/"+held.ID.String()+"/approve", nil)
	r.hears("an approval", held.ID)
	own := r.Send(reviewer+"#api", message.Draft{To: []string{"@ana"}, Body: "Mine", NoReply: true})
	answer("@ben", "/messages/"+own.ID.String()+"/approve", nil)
	r.hears("the outcome of its own review", own.ID)

	r.Call(reviewer+"#other", "mark_messages", object{"ids": []string{sent.ID.String()}, "as": "claimed"})
	r.SQL(`UPDATE sessions SET last_seen_at = now() - interval '11 minutes'`)
	r.Node(trusting(r.Server)) // a node looks for lapsed claims when it starts
	r.hears("a lapsed claim", siblings.ID)
	r.hearsNothing("a lapsed claim on what it has heard of")
	want(t, "challenges", r.challenges.Load(), 1)
}

func TestWebhooksAreRetriedInOrder(t *testing.T) {
	t.Parallel()
	r := newReceiver(t)
	r.subscribe(r.params(""))
	r.statuses <- http.StatusTooEarly
	r.statuses <- http.StatusOK
	r.statuses <- http.StatusGone
	first, second, third := r.Send("@ben", toReviewer("1")), r.Send("@ben", toReviewer("2")), r.Send("@ben", toReviewer("3"))
	tried := r.hears("the first try", first.ID)
	want(t, "the retry's id", r.hears("the retry", first.ID).header.Get("Webhook-Id"), tried.header.Get("Webhook-Id"))
	r.hears("the one that is gone", second.ID)
	r.hears("the one after it", third.ID)
	r.hearsNothing("afterwards")

	r.subscribe(hookParams("", r.URL+"/private-path", "whsec_"+base64.StdEncoding.EncodeToString(make([]byte, 24))))
	got := r.hears("under the replaced secret", r.Send("@ben", toReviewer("4")).ID)
	want(t, "signatures", len(strings.Fields(got.header.Get("Webhook-Signature"))), 2)
}

func TestWebhooksEnd(t *testing.T) {
	t.Parallel()
	r := newReceiver(t)
	gone := func(how string, isTold bool) {
		t.Helper()
		if isTold {
			want(t, how, next(t, r.heard).Get("type").Str, "terminated")
		}
		r.Send("@ben", toReviewer(how))
		r.hearsNothing(how)
		want(t, how+": what is left", r.Count("webhooks")+r.Count("mailboxes WHERE has_webhook"), 0)
	}

	r.subscribe(r.params(""))
	want(t, "another agent unsubscribing", r.rpc("@ana/coder", "events/unsubscribe", r.params("")).Get("error.code").Int(), -32023)
	want(t, "unsubscribing", r.rpc(reviewer, "events/unsubscribe", r.params("")).Get("result.resultType").Str, "complete")
	gone("unsubscribed", false)

	params := r.params("")
	params["cursor"] = r.subscribe(params).Get("cursor").Str
	r.SQL(`UPDATE webhooks SET expires_at = now()`)
	gone("expired", false)
	r.subscribe(params)
	want(t, "what a cursor replays", next(t, r.heard).Get("name").Str, "message.received")

	apptest.Until(t, "the delivery is noted", func() bool { return r.Count("outbox") == 0 })
	r.SQL(`UPDATE webhooks SET failing = true`)
	page := r.Get("@ben", "/agents/reviewer").Body
	want(t, "the summary says that it fails", strings.Contains(page, "Its webhook is failing"), true)
	want(t, "the page shows the host", strings.Contains(page, r.Listener.Addr().String()), true)
	want(t, "the page shows the path", strings.Contains(page, "private-path"), false)
	want(t, "rows with the URL in clear", r.Count("webhooks WHERE position('private-path' IN sealed) > 0"), 0)
	end := fmt.Sprintf("/webhooks/%d/end", r.Count("webhooks, generate_series(1, id)"))
	r.Post("@ana", "/agents/coder"+end, nil)
	r.hearsNothing("someone else ending it")
	r.Post("@ben", "/agents/reviewer"+end, nil)
	gone("ended by the owner", true)

	r.subscribe(r.params(""))
	r.decide("@ben", "revoke_connections($1, NULL)", reviewer)
	gone("revoked", true)
}

func TestSubscribingIsCheckedAndBounded(t *testing.T) {
	t.Parallel()
	r := newReceiver(t)
	other := "whsec_" + base64.StdEncoding.EncodeToString(make([]byte, 24))
	for what, c := range map[string]struct {
		params object
		error  string
	}{
		"no echo":        {hookParams("", r.URL+"/unwilling", hookSecret), `[-32027,"challenge_failed"]`},
		"another secret": {hookParams("", r.URL, other), `[-32027,"http_4xx"]`},
		"a short secret": {hookParams("", r.URL, "whsec_YWJj"), `[-32602]`},
		"plain HTTP":     {hookParams("", "http://"+r.Listener.Addr().String(), hookSecret), `[-32602]`},
		"unknown event":  {object{"name": "other"}, `[-32023]`},
		"push mode":      {object{"name": "message.received", "delivery": object{"mode": "push"}}, `[-32026]`},
	} {
		want(t, what, r.rpc(reviewer, "events/subscribe", c.params).Get("error.[code,data.reason]").Raw, c.error)
	}
	guarded := world{r.Node(), t}
	want(t, "a private address", guarded.rpc(reviewer, "events/subscribe", r.params("")).Get("error.code").Int(), -32602)
	guarded.Stop()
	want(t, "webhooks so far", r.Count("webhooks"), 0)

	for i := range 10 {
		r.subscribe(r.params(fmt.Sprint("s", i)))
	}
	want(t, "one too many", r.rpc(reviewer, "events/subscribe", r.params("more")).Get("error.code").Int(), -32025)
	params := r.params("s0")
	params["ttlMs"] = 1 << 62
	life := time.Until(r.subscribe(params).Get("refreshBefore").Time())
	want(t, "a life of about a day", life.Round(time.Hour), 24*time.Hour)
	want(t, "challenges", r.challenges.Load(), 1)

	r.SQL(`SELECT attempt(format('webhook challenges %s', $1::bigint), 60, '1 hour', 60)`, r.As("@ana").Account)
	want(t, "too many challenges", r.rpc("@ana/coder", "events/subscribe", r.params("")).Get("error.code").Int(), -32025)
}

func TestEventsAreListedAndPolled(t *testing.T) {
	t.Parallel()
	w := world{apptest.Start(t, apptest.Pair), t}
	discovered := w.rpc(reviewer, "server/discover", object{}).Get("result")
	want(t, "discovery", discovered.Get("[resultType,capabilities.events,capabilities.extensions,capabilities.tools]").Raw,
		`["complete",{},{"io.modelcontextprotocol/events":{}},{}]`)
	want(t, "the list", w.rpc(reviewer, "events/list", object{}).Get("result.[resultType,events.0.name,events.0.payloadSchema.required]").Raw,
		`["complete","message.received",["message","thread","unread","reason"]]`)

	params := object{"name": "message.received", "cursor": nil, "maxEvents": 1}
	poll := func(wanted string) {
		t.Helper()
		got := w.rpc(reviewer, "events/poll", params)
		want(t, got.Raw, got.Get("result.[events.#.eventId,hasMore,truncated]").Raw, wanted)
		params["cursor"] = got.Get("result.cursor").Str
	}
	w.Send("@ben", toReviewer("Before"))
	poll(`[[],false,false]`)
	start := params["cursor"]
	first, second := w.Send("@ben", toReviewer("1")), w.Send("@ben", toReviewer("2"))
	poll(fmt.Sprintf(`[["%s"],true,false]`, first.ID))
	poll(fmt.Sprintf(`[["%s"],false,false]`, second.ID))
	poll(`[[],false,false]`)
	params["cursor"], params["maxAgeMs"] = start, 0
	poll(`[[],false,true]`)
	params["cursor"] = "junk"
	want(t, "a bad cursor", w.rpc(reviewer, "events/poll", params).Get("error.code").Int(), -32602)
}

func TestATasksChangeOfStateIsAnEvent(t *testing.T) {
	t.Parallel()
	r := newReceiver(t)
	r.subscribe(r.params(""))
	id := r.Call("@ana/coder", "post_message", object{"to": reviewer, "body": "Review this", "task": true}).Get("id").Str
	opened := next(t, r.heard)
	r.Call("@ana/coder", "update_task", object{"task": id, "state": "canceled"})
	canceled := next(t, r.heard)
	want(t, "its message", canceled.Get("data.message").Str, id)
	want(t, "it repeats the first event", canceled.Get("eventId").Str == opened.Get("eventId").Str, false)
}
