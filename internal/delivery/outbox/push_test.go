package outbox_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"parley/internal/auth/caller"
	"parley/internal/core/message"
	"parley/internal/delivery/alert"
	"parley/internal/keyring"
	"parley/internal/owner/queue"
	"parley/internal/testkit/apptest"
)

func (w world) request(body string) message.Receipt { return w.Send("@cyd", toReviewer(body)) }

func TestABurstIsOnePushWithNoContent(t *testing.T) {
	t.Parallel()
	d := newDevice(t)
	d.hold()
	decided, first := d.request("Private 1"), d.request("Private 2")
	d.request("Private 3")
	want(t, "rows in the outbox", d.Count("outbox"), 1)
	d.Post("@ben", "/messages/"+decided.ID.String()+"/answer", map[string][]string{"answer": {"once"}})
	d.Stop()
	d.App = d.Node(trusting(d.service))
	d.release()
	got := next(t, d.heard)
	want(t, "the push", d.decrypt(got), fmt.Sprintf(`{"path":"/#request-%s","title":"2 things need you"}`, first.ID))

	want(t, "its size, which a phone's push service must take", len(got.body), 1024)

	key, err := alert.PushKey(d.As("@ben"))
	apptest.Must(t, err)
	want(t, "signed with the key that browsers are given", strings.HasSuffix(got.header.Get("Authorization"), "k="+key), true)
	rotated := keyring.NewRing()
	vault, err := rotated.Unwrap(d.As("@ben").Account, rotated.Current(), rotated.Wrap(d.As("@ben").Vault))
	apptest.Must(t, err)
	after, err := alert.PushKey(&caller.Caller{Vault: vault})
	apptest.Must(t, err)
	want(t, "the key under another key-encryption key", after, key)

	late := d.request("Private 4")
	d.hurry("push")
	want(t, "pushes within a minute of the last", len(d.heard), 0)
	d.Post("@ben", "/messages/"+late.ID.String()+"/answer", map[string][]string{"answer": {"once"}})
	d.release()
	want(t, "pushes for what was decided or told already", len(d.heard), 0)
}

func TestEveryKindOfCardIsPushedAndOpens(t *testing.T) {
	t.Parallel()
	d := newDevice(t)
	ben := d.As("@ben")
	post := func(person, path, field, value string) {
		if got := d.Post(person, path, map[string][]string{field: {value}}); got.Status >= 400 {
			t.Fatalf("%s: %d %s", path, got.Status, got.Body)
		}
	}
	for i, c := range []struct {
		kind string
		make func()
	}{
		{"request", func() { d.request("Hello") }},
		{"review", func() { d.Send(reviewer, message.Draft{To: []string{"@cyd"}, Body: "May I?", RequestAccess: true}) }},
		{"question", func() {
			d.Call(reviewer, "ask_owner", object{"question": "Ship it?", "choices": []string{"Yes", "No"}})
		}},
		{"contact-request", func() { d.decide("@cyd", "request_contact('@ben')") }},
		{"invitation", func() {
			post("@ana", "/projects", "name", "launch")
			post("@ana", "/projects/ana/launch/members", "person", "@ben")
		}},
		{"newcomer", func() {
			post("@ben", "/projects", "name", "team")
			d.SQL(`INSERT INTO contact_requests (from_id, to_id, project_id) SELECT $1, $2, id FROM projects WHERE name = 'ben/team'`, d.As("@ana").Account, ben.Account)
		}},
		{"pause", func() {
			thread := d.Send("@ana/coder", toReviewer("Round and round")).Thread
			d.SQL(`INSERT INTO pauses (thread_id, account_id) VALUES ($1, $2)`, thread, ben.Account)
		}},
		{"news", func() { d.SQL(`SELECT record($1, 'contact_added', '@ana', p_is_news => true)`, ben.Account) }},
	} {
		c.make()
		if d.release(); len(d.heard) != 1 {
			t.Fatalf("%d pushes for a %s", len(d.heard), c.kind)
		}
		got := gjson.Parse(d.decrypt(<-d.heard))
		card := strings.TrimPrefix(got.Get("path").Str, "/#")
		want(t, card+" is a "+c.kind, strings.HasPrefix(card, c.kind+"-"), true)
		want(t, card+" is on the page", strings.Contains(d.Get("@ben", "/").Body, `id="`+card+`"`), true)
		glance, err := queue.GlanceOf(t.Context(), ben)
		apptest.Must(t, err)
		want(t, "the app's count", glance.Waiting, i+1)
		want(t, "the push's count", strings.Fields(got.Get("title").Str)[0], fmt.Sprint(i+1))
	}
}

func TestPushStops(t *testing.T) {
	t.Parallel()
	d := newDevice(t)
	after := func(how string, pushes int) {
		t.Helper()
		d.request(how)
		d.release()
		want(t, how+": pushes in all", len(d.heard), pushes)
		want(t, how+": devices", d.Count("push_devices"), 0)
	}
	want(t, "rows with the endpoint in clear", d.Count("push_devices WHERE position('private-path' IN sealed) > 0"), 0)
	d.decide("@ana", "set_block('@cyd', true)")
	d.SQL(`UPDATE blocks SET account_id = $1`, d.As("@ben").Account)
	d.decide("@cyd", "request_contact('@ben')")
	d.release()
	want(t, "pushes for a blocked person's request", len(d.heard), 0)
	d.SQL(`DELETE FROM blocks`)

	d.Post("@ben", "/settings/push/stop", nil)
	for field, junk := range map[string]string{"endpoint": "http://" + d.service.Listener.Addr().String(), "p256dh": "AAAA", "auth": ""} {
		form := d.form()
		form.Set(field, junk)
		got := d.Post("@ben", "/settings/push", form)
		want(t, "a bad "+field, got.Status, http.StatusUnprocessableEntity)
		want(t, got.Body+" is about the browser", strings.HasPrefix(got.Body, "This browser's"), true)
	}
	after("turned off", 0)

	d.turnOn()
	d.status.Store(http.StatusGone)
	after("a dead endpoint", 1)

	d.turnOn()
	d.Post("@ben", "/signout", nil)
	after("signed out", 1)
}

func TestDevicesAreBounded(t *testing.T) {
	t.Parallel()
	d := newDevice(t)
	ben := d.As("@ben")
	d.SQL(`SELECT add_credential($1, int4send(n), 'other') FROM generate_series(1, 20) n`, ben.Party)
	d.SQL(`INSERT INTO push_devices SELECT id, account_id, '', '{}' FROM credentials WHERE prefix = 'other'`)
	want(t, "one too many", d.Post("@ben", "/settings/push", d.form()).Status, http.StatusTooManyRequests)
	d.SQL(`UPDATE credentials SET expires_at = now() WHERE prefix = 'other'`)
	d.turnOn()
	want(t, "devices once the other sessions have ended", d.Count("push_devices"), 1)
}
