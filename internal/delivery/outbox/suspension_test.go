package outbox_test

import (
	"net/http"
	"testing"

	"parley/internal/testkit/apptest"
)

func TestAWebhookWaitsOutASuspension(t *testing.T) {
	t.Parallel()
	r := newReceiver(t)
	r.subscribe(r.params(""))
	// The mail is there and untold when the suspension begins, which then lasts longer than a webhook does.
	r.SQL(`UPDATE mailboxes SET has_webhook = false`)
	before := r.Send("@ben", toReviewer("Before"))
	r.decide("@ana", "set_suspended('@ben', true)")
	r.SQL(`UPDATE mailboxes SET has_webhook = true WHERE party_id IN (SELECT agent_id FROM webhooks);
		UPDATE accounts SET suspended_at = suspended_at - interval '3 days' WHERE handle = 'ben';
		UPDATE webhooks SET expires_at = expires_at - interval '3 days';
		SELECT tend_webhooks(agent_id), nudge_webhooks(agent_id) FROM webhooks`)
	r.hurry("webhook")
	r.hearsNothing("while suspended")

	r.decide("@ana", "set_suspended('@ben', false)")
	r.hears("what was held back", before.ID)
	r.hears("new mail", r.Send("@ben", toReviewer("After")).ID)
}

func TestADeviceWaitsOutASuspension(t *testing.T) {
	t.Parallel()
	d := newDevice(t)
	d.hold()
	d.request("Before")
	want(t, "suspending", d.Post("@ana", "/admin/accounts/ben/suspend", nil).Status, http.StatusNoContent)
	d.release()
	want(t, "pushes while suspended", len(d.heard), 0)

	want(t, "restoring", d.Post("@ana", "/admin/accounts/ben/restore", nil).Status, http.StatusNoContent)
	d.release()
	apptest.Until(t, "the device hears of the card", func() bool { return len(d.heard) == 1 })
}
