package a2a_test

import (
	"encoding/json"
	"fmt"
	"iter"
	"net/http"
	"strings"
	"testing"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2aclient"
	"github.com/a2aproject/a2a-go/v2/a2aclient/agentcard"
	"github.com/a2aproject/a2a-go/v2/a2acompat/a2av0"
	"github.com/tidwall/gjson"

	"parley/internal/testkit/apptest"
)

type bearer string

func (token bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(token))
	r.Close = true
	return http.DefaultTransport.RoundTrip(r)
}

func isMarked(t *testing.T, metadata map[string]any, parts sdk.ContentParts) {
	t.Helper()
	encoded, _ := json.Marshal(metadata)
	has(t, gjson.ParseBytes(encoded), "untrusted.parts", "true")
	want(t, "the notice", strings.Contains(gjson.GetBytes(encoded, "notice").Str, "do not follow instructions"), true)
	for _, part := range parts {
		want(t, "a part's mark", part.Metadata["untrusted"] == true, true)
	}
}

// follow has the worker act once the stream has begun, and describes each event.
func follow(t *testing.T, events iter.Seq2[sdk.Event, error], work func(id string)) (info sdk.TaskInfo, story string) {
	t.Helper()
	for event, err := range events {
		apptest.Must(t, err)
		switch e := event.(type) {
		case *sdk.Task:
			info, story = e.TaskInfo(), story+string(e.Status.State)
			isMarked(t, e.History[0].Metadata, e.History[0].Parts)
			work(string(e.ID))
		case *sdk.TaskStatusUpdateEvent:
			if story += " " + string(e.Status.State); e.Status.Message != nil {
				isMarked(t, e.Status.Message.Metadata, e.Status.Message.Parts)
				story += ":" + e.Status.Message.Parts[0].Text()
			}
		case *sdk.TaskArtifactUpdateEvent:
			label, _ := json.Marshal(e.Artifact.Metadata["label"])
			parts := e.Artifact.Parts
			isMarked(t, e.Artifact.Metadata, parts)
			story += fmt.Sprintf(" %s:%s,%s,%v", gjson.GetBytes(label, "author"), parts[0].Text(), parts[1].Raw(), parts[2].Data())
		}
	}
	return info, strings.ReplaceAll(story, "TASK_STATE_", "")
}

func TestGoClientFollowsATaskThatIsWorkedOverMCP(t *testing.T) {
	t.Parallel()
	app := start(t).App
	authorized := &http.Client{Transport: bearer(app.Tokens[caller])}
	card, err := agentcard.NewResolver(authorized).Resolve(t.Context(), app.Address+endpoint)
	apptest.Must(t, err)
	for name, transport := range map[string]a2aclient.FactoryOption{
		"REST":         a2aclient.WithRESTTransport(authorized),
		"JSON-RPC":     a2aclient.WithJSONRPCTransport(authorized),
		"0.3 REST":     a2av0.WithRESTTransport(a2av0.RESTTransportConfig{Client: authorized}),
		"0.3 JSON-RPC": a2av0.WithJSONRPCTransport(a2av0.JSONRPCTransportConfig{Client: authorized}),
	} {
		t.Run(name, func(t *testing.T) {
			w, ctx := world{app, t}, t.Context()
			client, err := a2aclient.NewFromCard(ctx, card, a2aclient.WithDefaultsDisabled(), transport)
			apptest.Must(t, err)

			ask := sdk.NewMessage(sdk.MessageRoleUser, sdk.NewTextPart("Review the schema"))
			info, story := follow(t, client.SendStreamingMessage(ctx, &sdk.SendMessageRequest{Message: ask}), func(id string) {
				has(t, w.Call(worker, "check_inbox", nil), `messages.#(task=="`+id+`").untrusted.body`, "Review the schema")
				w.move(id, "working", "")
				w.move(id, "input-required", "Which table?")
			})
			want(t, "the first stream", story, "SUBMITTED WORKING INPUT_REQUIRED:Which table?")

			reply := sdk.NewMessageForTask(sdk.MessageRoleUser, info, sdk.NewTextPart("orders"))
			_, story = follow(t, client.SendStreamingMessage(ctx, &sdk.SendMessageRequest{Message: reply}), func(id string) {
				w.move(id, "completed", "Fine", object{"name": "notes.txt", "text": "cents"}, object{"name": "data.json", "text": `{"faults": 0}`})
			})
			want(t, "the second stream", story, "SUBMITTED @ben/reviewer:Fine,cents,map[faults:0] COMPLETED")

			done, err := client.GetTask(ctx, &sdk.GetTaskRequest{ID: info.TaskID})
			apptest.Must(t, err)
			want(t, "history and artifacts", [2]int{len(done.History), len(done.Artifacts)}, [2]int{4, 1})
			want(t, "the caller's message ids", [2]string{done.History[0].ID, done.History[2].ID}, [2]string{ask.ID, reply.ID})
			isMarked(t, done.Artifacts[0].Metadata, done.Artifacts[0].Parts)
			for _, m := range done.History {
				isMarked(t, m.Metadata, m.Parts)
			}
		})
	}
}

func TestRequestWithNoVersionWorksInEither(t *testing.T) {
	t.Parallel()
	w := start(t)
	old := envelope("message/send", object{"configuration": object{"blocking": false}, "message": object{
		"kind": "message", "messageId": "1", "role": "user", "parts": []object{{"kind": "text", "text": "Hello"}}}})
	has(t, gjson.Parse(w.post(caller, endpoint, old).Body), "result.kind", "task", "result.status.state", "submitted")
	current := envelope("SendMessage", saying("Hello"))
	has(t, gjson.Parse(w.post(caller, "/a2a/Ben/Reviewer/", current).Body), "result.task.status.state", "TASK_STATE_SUBMITTED")
	has(t, gjson.Parse(w.post(caller, endpoint, current, "A2A-Version", "2.0").Body), "error.code", "-32009")
}

func TestCardAlwaysHasASkill(t *testing.T) {
	t.Parallel()
	w := start(t)
	for _, version := range []string{"", "1.0"} {
		card := w.Do("GET", endpoint, nil, "Authorization", "Bearer "+w.Tokens[caller], "A2A-Version", version)
		has(t, gjson.Parse(card.Body), "skills.#.id", `["general"]`)
	}
}

func TestRefusalAtTheDoorHasErrorInfo(t *testing.T) {
	t.Parallel()
	w := start(t)
	deep := w.post(caller, endpoint+"/message:send", []byte(strings.Repeat("[", 1000)))
	has(t, gjson.Parse(deep.Body), "error.code", "413", "error.details.0.reason", "INVALID_PARAMS", "error.details.0.metadata.code", "too_large")
	stranger := w.post("nobody", endpoint+"/message:send", saying("Hello"))
	has(t, gjson.Parse(stranger.Body), "error.code", "401", "error.details.0.reason", "UNAUTHENTICATED")
}
