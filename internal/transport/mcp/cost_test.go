package mcp_test

import (
	"fmt"
	"strings"
	"testing"

	"parley/internal/testkit/apptest"
)

// Counts stand in for timings, which vary too much to test. Allocations are those of the whole
// process, this test's client included, so the test does not run in parallel.
func TestCallsCostNoMoreThanTheyDid(t *testing.T) {
	app := apptest.Start(t, apptest.Pair)
	words, sent := strings.Repeat("some ordinary words of a message ", 31), 0
	body := func() string { sent++; return fmt.Sprint(words, sent) }
	thread := app.Call(coder, "post_message", args{"to": reviewer, "body": "A zeppelin."}).Get("thread").Str

	for _, c := range []struct {
		name, voice, tool string
		args              func() args
		roundTrips        int64
		allocations       float64
	}{
		{"a new thread", coder, "post_message", func() args { return args{"to": reviewer, "body": body()} }, 1, 700},
		{"a reply", coder, "post_message", func() args { return args{"thread": thread, "body": body()} }, 1, 700},
		{"an inbox of 20", reviewer, "check_inbox", func() args { return nil }, 1, 950},
		{"a thread's page", reviewer, "read_thread", func() args { return args{"thread": thread} }, 3, 1300},
		{"a search", reviewer, "search_messages", func() args { return args{"query": "zeppelin"} }, 3, 950},
	} {
		// The fewest, because a token and a session are looked up again now and then.
		fewest := int64(1 << 30)
		allocations := testing.AllocsPerRun(25, func() {
			before := app.DB.RoundTrips()
			app.Call(c.voice, c.tool, c.args())
			fewest = min(fewest, app.DB.RoundTrips()-before)
		})
		if fewest > c.roundTrips || allocations > c.allocations {
			t.Errorf("%s took %d round trips and %.0f allocations, and the limits are %d and %.0f", c.name, fewest, allocations, c.roundTrips, c.allocations)
		}
	}
}
