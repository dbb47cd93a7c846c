//go:build harnesses

package harnesses_test

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

// claudeWaits is the tool that Claude Code offers while a server is still starting.
const claudeWaits = "WaitForMcpServers"

// startModel serves the mock model in Anthropic's, OpenAI's and Google's streaming formats.
func startModel(t *testing.T) (address string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		switch request := gjson.ParseBytes(body); {
		case strings.HasSuffix(r.URL.Path, "/messages"):
			anthropic(t, w, request)
		case strings.HasSuffix(r.URL.Path, "/responses") && r.Method == http.MethodPost:
			openAI(t, w, request)
		case strings.HasSuffix(r.URL.Path, ":streamGenerateContent"):
			google(t, w, request)
		default:
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

// decide gives the next step, with the tool as the harness names it. A request without tools is
// one of the harness's own, such as for a title.
func decide(t *testing.T, conversation turn, offered []gjson.Result) step {
	if len(offered) == 0 {
		return step{say: "Parley"}
	}
	next := conversation.next()
	t.Logf("after %q and %d results: %s%s", conversation.prompt, len(conversation.results), next.tool, next.say)
	if next.tool == "" {
		return next
	}
	for _, name := range offered {
		if strings.HasSuffix(name.Str, next.tool) {
			next.tool = name.Str
			return next
		}
	}
	if slices.ContainsFunc(offered, func(name gjson.Result) bool { return name.Str == claudeWaits }) {
		return step{tool: claudeWaits, args: object{}}
	}
	return step{say: fmt.Sprintf("REFUSED: %s is not among %v", next.tool, offered)}
}

func event(w http.ResponseWriter, kind string, data object) {
	w.Header().Set("Content-Type", "text/event-stream")
	if kind != "" {
		data["type"] = kind
		fmt.Fprintf(w, "event: %s\n", kind)
	}
	fmt.Fprintf(w, "data: %s\n\n", encoded(data))
}

func encoded(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}

// textOf reads a string, or a list of parts.
func textOf(content gjson.Result) (text string) {
	if !content.IsArray() {
		return content.String()
	}
	for _, part := range content.Array() {
		text += part.Get("text").Str
	}
	return text
}

func anthropic(t *testing.T, w http.ResponseWriter, request gjson.Result) {
	var conversation turn
	for _, content := range request.Get(`messages.#(role!="assistant")#.content`).Array() {
		for _, part := range content.Array() {
			if part.Get("type").Str != "tool_result" {
				conversation.hear(part.Str + part.Get("text").Str)
			} else if !strings.Contains(part.Get("tool_use_id").Str, claudeWaits) {
				conversation.see(textOf(part.Get("content")))
			}
		}
	}
	next := decide(t, conversation, request.Get("tools.#.name").Array())
	block, delta, reason := object{"type": "text", "text": ""}, object{"type": "text_delta", "text": next.say}, "end_turn"
	if next.tool != "" {
		block = object{"type": "tool_use", "id": "toolu_" + next.tool + rand.Text(), "name": next.tool, "input": object{}}
		delta, reason = object{"type": "input_json_delta", "partial_json": encoded(next.args)}, "tool_use"
	}
	usage := object{"input_tokens": 1, "output_tokens": 1}
	event(w, "message_start", object{"message": object{
		"id": "msg_" + rand.Text(), "type": "message", "role": "assistant", "model": request.Get("model").Str, "content": []any{}, "usage": usage,
	}})
	event(w, "content_block_start", object{"index": 0, "content_block": block})
	event(w, "content_block_delta", object{"index": 0, "delta": delta})
	event(w, "content_block_stop", object{"index": 0})
	event(w, "message_delta", object{"delta": object{"stop_reason": reason}, "usage": usage})
	event(w, "message_stop", object{})
}

func openAI(t *testing.T, w http.ResponseWriter, request gjson.Result) {
	var conversation turn
	for _, item := range request.Get("input").Array() {
		if item.Get("type").Str == "function_call_output" {
			conversation.see(textOf(item.Get("output")))
		} else if item.Get("role").Str == "user" {
			conversation.hear(textOf(item.Get("content")))
		}
	}
	// An MCP server's tools come in a namespace.
	parley := request.Get(`tools.#(name%"*parley*")`)
	next := decide(t, conversation, append(parley.Get("tools.#.name").Array(), request.Get("tools.#.name").Array()...))
	item := object{"type": "message", "role": "assistant", "id": "msg_" + rand.Text(), "content": []object{{"type": "output_text", "text": next.say}}}
	if next.tool != "" {
		item = object{"type": "function_call", "call_id": rand.Text(), "namespace": parley.Get("name").Str, "name": next.tool, "arguments": encoded(next.args)}
	}
	response := object{"id": "resp_" + rand.Text()}
	event(w, "response.created", object{"response": response})
	event(w, "response.output_item.done", object{"item": item})
	event(w, "response.completed", object{"response": response})
}

func google(t *testing.T, w http.ResponseWriter, request gjson.Result) {
	var conversation turn
	for _, part := range request.Get(`contents.#(role=="user")#.parts|@flatten`).Array() {
		if result := part.Get("functionResponse.response"); result.Exists() {
			conversation.see(result.Get("output").Str + result.Get("error").Str)
		} else {
			conversation.hear(part.Get("text").Str)
		}
	}
	next := decide(t, conversation, request.Get("tools.0.functionDeclarations.#.name").Array())
	part := object{"text": next.say}
	if next.tool != "" {
		part = object{"functionCall": object{"name": next.tool, "args": next.args}}
	}
	event(w, "", object{"candidates": []object{{"content": object{"role": "model", "parts": []object{part}}, "finishReason": "STOP"}}})
}
