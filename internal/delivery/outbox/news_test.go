package outbox_test

import (
	"testing"

	"parley/internal/testkit/apptest"
)

func TestAWebhookTellsOfNewsWithNoMessage(t *testing.T) {
	t.Parallel()
	for reason, prepare := range apptest.News {
		t.Run(reason, func(t *testing.T) {
			t.Parallel()
			r := newReceiver(t)
			about, tell := prepare(r.App)
			r.subscribe(r.params("api"))
			tell()
			want(t, "the reason", r.hears("the news", about).Get("data.reason").Str, reason)
		})
	}
}
