package a2a_test

import (
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"parley/internal/core/message"
	"parley/internal/testkit/apptest"
)

func TestTaskInAProjectIsTheSameTaskOverA2A(t *testing.T) {
	t.Parallel()
	w := world{apptest.Start(t, strings.TrimSuffix(apptest.Pair, "}")+`, "projects": [{"owner": "@ana", "handle": "launch", "members": ["@ben", "@cyd"],
		"seats": [{"agent": "@ana/coder"}, {"agent": "@ben/reviewer"}, {"agent": "@cyd/scout"}]}]}`), t}
	thread := w.Send("@ana", message.Draft{Project: "ana/launch", Body: "The plan"}).Thread
	opened := w.send(saying("Review what @cyd/scout wrote", "contextId", thread))
	id := opened.Get("id").Str
	has(t, opened, "contextId", thread.String(), "status.state", "TASK_STATE_SUBMITTED")
	has(t, w.Call(worker, "check_inbox", nil), "messages.0.task", id, "messages.0.worker", worker)
	w.move(id, "working", "Starting")
	has(t, w.rpc(caller, "GetTask", object{"id": id}), "result.status.state", "TASK_STATE_WORKING")
	has(t, w.rpc("@cyd/scout", "CancelTask", object{"id": id}), "error.code", "-32002")

	w.Call(caller, "update_task", object{"task": id, "state": "submitted", "worker": "@cyd/scout"})
	w.Call("@cyd/scout", "update_task", object{"task": id, "state": "completed", "body": "Done"})
	has(t, w.rpc(caller, "GetTask", object{"id": id}), "error.code", "-32001")
	has(t, gjson.Parse(w.post(caller, "/a2a/cyd/scout", envelope("GetTask", object{"id": id}), "A2A-Version", "1.0").Body),
		"result.status.state", "TASK_STATE_COMPLETED", "result.artifacts.#", "1", "result.history.#.role", `["ROLE_USER","ROLE_AGENT","ROLE_AGENT"]`)
}
