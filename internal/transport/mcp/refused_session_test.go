package mcp_test

import (
	"testing"

	"parley/internal/testkit/apptest"
)

func TestBadInputStartsNoSessionAndEndsNone(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair)
	refuseAll := func(wantSessions int) {
		t.Helper()
		for code, bad := range map[string]args{
			"invalid":           {"to": reviewer, "body": ""},
			"unknown_recipient": {"to": "@nobody", "body": "Hello"},
			"not_found":         {"project": "ben/absent", "body": "Hello"},
		} {
			expect(t, app.TryCall(coder+"#api", "post_message", bad), "error.code", code)
			if got := app.Count("sessions"); got != wantSessions {
				t.Fatalf("after %s there are %d sessions, want %d", code, got, wantSessions)
			}
		}
	}
	refuseAll(0)
	expect(t, app.Call(coder+"#api", "whoami", nil), "session.number", "1")
	refuseAll(1)
}
