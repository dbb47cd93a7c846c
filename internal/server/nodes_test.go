package server_test

import (
	"testing"

	"parley/internal/core/message"
	"parley/internal/refusal"
	"parley/internal/testkit/apptest"
)

func TestBrakesAndLimitsHoldAcrossNodes(t *testing.T) {
	t.Parallel()
	one := apptest.Start(t, apptest.Pair, flags(t, "--hourly-sends=3"))
	other := one.Node(flags(t, "--hourly-sends=3"))
	thread := one.Send("@ana/coder", message.Draft{To: []string{"@ben/reviewer"}, Body: "Again"}).Thread
	one.Send("@ana/coder", message.Draft{Thread: thread, Body: "Again"})
	_, err := other.TrySend("@ana/coder", message.Draft{Thread: thread, Body: "Again"})
	apptest.Refused(t, err, "repeated")

	other.Send("@ana/coder", message.Draft{Thread: thread, Body: "Third"})
	_, err = one.TrySend("@ana/coder", message.Draft{Thread: thread, Body: "Fourth"})
	apptest.Refused(t, err, refusal.RateLimited)
}
