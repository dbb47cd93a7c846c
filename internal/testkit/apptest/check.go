package apptest

import (
	"testing"
	"time"

	"parley/internal/refusal"
)

// Patience is how long a test waits for something that should happen at once.
const Patience = 60 * time.Second

// Must ends the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Refused ends the test unless err is a refusal with this code.
func Refused(t testing.TB, err error, code refusal.Code) {
	t.Helper()
	if !refusal.Is(err, code) {
		t.Fatalf("got %#v, want a refusal with the code %s", err, code)
	}
}

// Until waits for a condition that nothing announces.
func Until(t testing.TB, what string, holds func() bool) {
	t.Helper()
	ticks, deadline := time.Tick(5*time.Millisecond), time.After(Patience)
	for !holds() {
		select {
		case <-ticks:
		case <-deadline:
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}
