package a2a_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/google/uuid"
	"github.com/tidwall/gjson"

	"parley/internal/core/agent"
	"parley/internal/core/task"
	"parley/internal/testkit/apptest"
)

func TestRefusedRESTStreamGetsItsStatus(t *testing.T) {
	t.Parallel()
	w := start(t)
	ended := w.send(saying("One")).Get("id").Str
	w.move(ended, "completed", "")
	w.SQL(`DELETE FROM grants`)
	old := object{"message": object{"messageId": "1", "role": "ROLE_USER", "content": []object{{"text": "Hi"}}}}
	for prefix, send := range map[string]object{endpoint: saying("Hi"), endpoint + "/v1": old} {
		for path, status := range map[string]int{"/message:stream": 403, "/tasks/" + uuid.NewString() + ":subscribe": 404, "/tasks/" + ended + ":subscribe": 400} {
			refused := w.post(caller, prefix+path, send, "Accept", "text/event-stream")
			if refused.Status != status || gjson.Get(refused.Body, "error.code").Int() != int64(status) || refused.Header.Get("Content-Type") == "text/event-stream" {
				t.Errorf("%s gave %d %s", prefix+path, refused.Status, refused.Body)
			}
		}
	}
}

func TestCardCanBeCachedByItsReaderAlone(t *testing.T) {
	t.Parallel()
	w := start(t)
	get := func(who, tag string) apptest.Response {
		return w.Do("GET", endpoint, nil, "Authorization", "Bearer "+w.Tokens[who], "If-None-Match", tag)
	}
	first := get(caller, "")
	tag := first.Header.Get("ETag")
	want(t, "Cache-Control", first.Header.Get("Cache-Control"), "private, max-age=60")
	want(t, "an unchanged card", get(caller, tag).Status, http.StatusNotModified)
	hidden := get("@cyd/scout", tag)
	want(t, "a hidden card", [2]any{hidden.Status, hidden.Header.Get("Cache-Control")}, [2]any{404, "no-store"})
	apptest.Must(t, agent.SetCard(t.Context(), w.As("@ben"), worker, "Reviews schemas.", ""))
	want(t, "a changed card", get(caller, tag).Status, http.StatusOK)
}

func TestBodyOfAnotherTypeIsNamedAsSuch(t *testing.T) {
	t.Parallel()
	w := start(t)
	post := func(path, contentType, body string) gjson.Result {
		return gjson.Parse(w.Do("POST", endpoint+path, strings.NewReader(body), "Authorization", "Bearer "+w.Tokens[caller], "Content-Type", contentType).Body)
	}
	has(t, post("", "text/plain", "{'id': 1}"), "error.code", "-32005")
	has(t, post("", "application/json", "{'id': 1}"), "error.code", "-32700")
	has(t, post("/message:send", "text/xml", "<a/>"), "error.code", "400", "error.details.0.reason", "CONTENT_TYPE_NOT_SUPPORTED")
	has(t, post("", "application/x-www-form-urlencoded", `{"jsonrpc": "2.0", "id": 1, "method": "ListTasks", "params": {}}`), "result.totalSize", "0")
}

func TestBlockingSendWaitsWhileItsTaskIsAttended(t *testing.T) {
	t.Parallel()
	cast := strings.NewReplacer(`"scout"}`, `"scout", "policy": "open"}`, `"grants": [`, `"grants": [{"agent": "@ana/coder", "to": "@cyd"}, `)
	w := world{apptest.Start(t, cast.Replace(apptest.Pair)), t}
	blocking := func(path string) string {
		params := saying("Review")
		delete(params, "configuration")
		return gjson.Get(w.post(caller, path, envelope("SendMessage", params)).Body, "result.task").Raw
	}
	w.Call(worker, "check_inbox", nil)

	answered := w.meanwhile(func() string { return blocking(endpoint) })
	id := w.Inbox(worker)[0].ID
	w.move(id.String(), "working", "")
	// A send to an agent that is away returns at its first look, which shows that the other has had one too.
	for range 2 {
		has(t, gjson.Parse(blocking("/a2a/cyd/scout")), "status.state", "TASK_STATE_SUBMITTED")
	}
	w.move(id.String(), "completed", "Fine")
	has(t, gjson.Parse(<-answered), "status.state", "TASK_STATE_COMPLETED")

	answered = w.meanwhile(func() string { return blocking(endpoint) })
	id = w.Inbox(worker)[0].ID
	w.SQL(`UPDATE grants SET review = true`)
	w.move(id.String(), "completed", "Fine, once @ben agrees")
	has(t, gjson.Parse(<-answered), "status.state", "TASK_STATE_SUBMITTED")
	attended, err := task.IsAttended(t.Context(), w.As(caller), id)
	apptest.Must(t, err)
	want(t, "attended while in Review", attended, false)
}

func TestNothingIsLeftOutSilently(t *testing.T) {
	t.Parallel()
	w := start(t)
	params := saying("", "metadata", object{"subject": "Schema", "trace": "1"}, "referenceTaskIds", []string{"a"},
		"parts", []object{{"text": "Hi", "metadata": object{"lang": "en"}}})
	params["metadata"] = object{"tenant": "x"}
	sent := w.send(params)
	has(t, sent, "metadata.not_kept", `["metadata.tenant","message.metadata.trace","message.parts.0.metadata.lang","message.referenceTaskIds"]`)

	id := sent.Get("id").Str
	has(t, w.rpc(caller, "GetTask", object{"id": id}), "result.metadata", "")
	w.move(id, "working", "A part", object{"name": "part.txt", "text": "1"})
	w.SQL(`INSERT INTO task_steps (task_id, number, message_id, state) SELECT task_id, n, message_id, state FROM task_steps, generate_series(2, 102) n`)
	w.SQL(`UPDATE tasks SET last_step = 102`)
	has(t, w.rpc(caller, "GetTask", object{"id": id}).Get("result"), "history.#", "100", "metadata.omitted_messages", "3", "metadata.omitted_artifacts", "2")
}
