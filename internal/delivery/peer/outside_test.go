package peer_test

import (
	"fmt"
	"testing"

	"parley/internal/core/message"
	"parley/internal/core/task"
	"parley/internal/testkit/apptest"
)

func TestAnOutsideAgentsLabelAndCancellationCross(t *testing.T) {
	t.Parallel()
	a, b := pair(t)
	b.SQL(`UPDATE parties SET is_outside = true WHERE address = $1`, b.bot)
	a.Send(a.bot, message.Draft{To: []string{b.farBot()}, Body: "Review this", TaskState: task.Submitted})
	settle(a)
	b.Call(b.bot, "update_task", apptest.Args{"task": b.latest(b.bot).ID, "state": task.Canceled, "body": "Out of time"})
	settle(b)
	got := a.latest(a.bot)
	equal(t, "the answer", fmt.Sprintln(got.Body, got.TaskState, got.Label.Outside, got.Label.Approved), "Out of time canceled true false\n")
}
