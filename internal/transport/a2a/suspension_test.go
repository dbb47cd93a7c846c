package a2a_test

import (
	"net/http"
	"strings"
	"testing"

	"parley/internal/delivery/outbox"
)

func TestASuspendedCallerIsToldWhyAndHearsOfItsTaskAfterwards(t *testing.T) {
	t.Parallel()
	r := newReceiver(t)
	w := start(t, r.trusted)
	id := w.send(r.pushed(saying("Review"))).Get("id").Str
	w.SQL(`UPDATE accounts SET suspended_at = now() WHERE handle = 'ana'`)

	for path, body := range map[string]string{
		"":              `{"jsonrpc": "2.0", "id": 1, "method": "GetTask", "params": {"id": "` + id + `"}}`,
		"/message:send": `{"message": {"messageId": "m", "role": "ROLE_USER", "parts": [{"text": "Hello"}]}}`,
	} {
		got := w.Do(http.MethodPost, endpoint+path, strings.NewReader(body), "Authorization", "Bearer "+w.Tokens[caller], "Content-Type", "application/json")
		if got.Status != http.StatusForbidden || !strings.Contains(got.Body, "account is suspended") || got.Header.Get("WWW-Authenticate") != "" {
			t.Errorf("at %q, got %d: %s", path, got.Status, got.Body)
		}
	}
	w.move(id, "completed", "")
	w.untilOutboxIsEmpty()
	want(t, "notifications while suspended", len(r.heard), 0)

	w.SQL(`UPDATE accounts SET suspended_at = NULL`)
	w.Hub.Publish([]int64{outbox.Topic})
	want(t, "once restored", strings.Contains(r.next(t), "COMPLETED"), true)
}
