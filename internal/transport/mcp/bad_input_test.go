package mcp_test

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"parley/internal/testkit/apptest"
)

// callRaw sends arguments exactly as written, which an encoder would repair.
func callRaw(t *testing.T, app *apptest.App, tool, arguments string) gjson.Result {
	t.Helper()
	response := app.RPC(app.Tokens[coder], fmt.Appendf(nil,
		`{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": %q, "arguments": %s}}`, tool, arguments))
	text := gjson.Get(response.Body, "result.content.0.text")
	if response.Status != http.StatusOK || !text.Exists() || gjson.Get(response.Body, "result.isError").Bool() != gjson.Get(text.Str, "error").Exists() {
		t.Fatalf("%s %.200s: status %d: %.300s", tool, arguments, response.Status, response.Body)
	}
	return gjson.Parse(text.Str)
}

const storedMail = `(SELECT FROM messages UNION ALL SELECT FROM threads UNION ALL SELECT FROM copies
	UNION ALL SELECT FROM message_keys UNION ALL SELECT FROM attachments) stored`

// Every argument of every listed tool gets every value. Some values are never right; the others may be.
func TestBadValuesInEveryArgument(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair)
	sent := app.Call(reviewer, "post_message", args{"to": coder, "body": "Hello"})
	good := map[string]string{
		"body": `"Hello"`, "query": `"hello"`, "thread": sent.Get("thread").Raw, "id": sent.Get("id").Raw, "ids": sent.Get("id").Raw,
		"as": `"unread"`, "state": `"working"`,
	}
	neverRight := []string{`{"a": 1}`, `[[1]]`, `1e999`, `"\ud800"`, `"a\udc00b"`, "\"\xff\"", `"` + strings.Repeat("x", 70_000) + `"`}
	awkward := []string{`null`, `true`, `1.5`, `-1`, `9007199254740993`, `""`, `" "`, `[]`, `[null]`, `"a\u0000b"`, `"\u001b[2J\u202e"`, `"'; --%_\\"`,
		`"00000000-0000-0000-0000-000000000000"`, `"ffffffff-ffff-ffff-ffff-ffffffffffff"`, `"p99999999999999999999"`, `"NaN"`, `"@nobody/here#x"`}
	codes := strings.Fields("invalid too_large unknown_recipient not_found rate_limited")

	for _, tool := range gjson.Get(app.RPC(app.Tokens[coder], []byte(listTools)).Body, "result.tools").Array() {
		name := tool.Get("name").Str
		for _, property := range slices.Sorted(maps.Keys(tool.Get("inputSchema.properties").Map())) {
			values := map[string]string{}
			for _, needed := range tool.Get("inputSchema.required").Array() {
				if values[needed.Str] = good[needed.Str]; good[needed.Str] == "" {
					values[needed.Str] = `"word"`
				}
			}
			if name == "post_message" && !slices.Contains([]string{"project", "thread", "reply_to"}, property) {
				values["to"] = `"@ana"`
			}
			stored := app.Count(storedMail)
			for i, value := range slices.Concat(neverRight, awkward) {
				values[property] = value
				var members []string
				for key, value := range values {
					members = append(members, fmt.Sprintf("%q: %s", key, value))
				}
				refused := callRaw(t, app, name, "{"+strings.Join(members, ",")+"}").Get("error")
				if !refused.Exists() && i >= len(neverRight) {
					stored = app.Count(storedMail)
					continue
				}
				if !slices.Contains(codes, refused.Get("code").Str) || refused.Get("next").Str == "" || len(refused.Raw) > 1000 {
					t.Errorf("%s with %s = %.40s gave %.300s", name, property, value, refused)
				} else if app.Count(storedMail) != stored {
					t.Fatalf("%s with %s = %.40s was refused, and stored something", name, property, value)
				}
			}
		}
		for _, arguments := range []string{`{"nonsense": 1}`, `[]`, `"text"`, `{"session": "a", "session": "b"}`} {
			expect(t, callRaw(t, app, name, arguments), "error.code", "invalid")
		}
	}
}

func TestBadMessagesGetTheirDocumentedError(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair)
	for arguments, code := range map[string]string{
		`{"to": "@ben"}`:                                    "invalid",
		`{"to": "@ben", "body": " \n"}`:                     "invalid",
		`{"to": "@ben", "body": 42}`:                        "invalid",
		`{"body": "x"}`:                                     "invalid",
		`{"to": "@ben", "project": "home", "body": "x"}`:    "invalid",
		`{"to": "ben@example.com", "body": "x"}`:            "unknown_recipient",
		`{"to": "@ben", "subject": "a\nb", "body": "x"}`:    "invalid",
		`{"to": ["@ben", "@nobody"], "body": "x"}`:          "unknown_recipient",
		`{"to": ["@ben", "@cyd"], "body": "x"}`:             "no_grant",
		`{"project": "ben/home", "body": "x"}`:              "not_found",
		`{"project": "ben/absent", "body": "x"}`:            "not_found",
		`{"reply_to": "nonsense", "body": "x"}`:             "not_found",
		`{"to": "@ben", "body": "x", "attachments": ["a"]}`: "invalid",

		`{"to": "@ben", "body": "x", "attachments": [{"name": "a"}]}`:                              "invalid",
		`{"to": "@ben", "body": "x", "attachments": [{"name": "a\u0000", "text": ""}]}`:            "invalid",
		`{"to": "@ben", "body": "x", "attachments": [{"name": "a", "base64": "!"}]}`:               "invalid",
		`{"to": "@ben", "body": "x", "attachments": [{"name": "a", "text": "a", "base64": "YQ"}]}`: "invalid",
	} {
		if got := callRaw(t, app, "post_message", arguments); got.Get("error.code").Str != code {
			t.Errorf("%s gave %s, want %s", arguments, got, code)
		}
	}
	for _, broken := range []string{``, `{`, `[]`, `null`, `{"jsonrpc": "2.0"}`, `{"jsonrpc": "2.0", "id": 1, "method": "nonsense"}`,
		`{"jsonrpc": "2.0", "id": 1, "method": "tools/call"}`, `{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "nonsense"}}`,
		`{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "whoami", "arguments": ` + strings.Repeat("[", 20_000),
	} {
		got := app.RPC(app.Tokens[coder], []byte(broken))
		if got.Status >= 500 || got.Status == http.StatusOK && !gjson.Get(got.Body, "error.code").Exists() {
			t.Errorf("%.80s gave %d: %.200s", broken, got.Status, got.Body)
		}
	}
	for _, limit := range []any{-1, 1.5, "many"} {
		expect(t, app.TryCall(coder, "check_inbox", args{"limit": limit}), "error.code", "invalid")
	}
	if stored := app.Count(storedMail); stored > 0 {
		t.Errorf("%d rows were stored", stored)
	}

	// A slip is put right only from names that the sender may know.
	for typed, suggested := range map[string]bool{"@ben/reveiwer": true, "@cyd/scuot": false} {
		refused := app.TryCall(coder, "post_message", args{"to": typed, "body": "x"}).Get("error")
		if refused.Get("code").Str != "unknown_recipient" || strings.Contains(refused.Raw, "Did you mean") != suggested {
			t.Errorf("%s gave %s", typed, refused)
		}
	}
}

func TestOtherTypesAreAcceptedWhereTheMeaningIsClear(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair)
	const body = " [\"1\"]\x00\x1b\r\n\uFEFF<b> "
	var id string
	for _, to := range []any{reviewer, "Ben/Reviewer", []string{" @BEN/reviewer "}, `["@ben/reviewer"]`, "@ben/reviewer, ben/reviewer,"} {
		sent := app.Call(coder, "post_message", args{"to": to, "body": body, "no_reply": "True", "key": 7, "thread": "", "subject": nil})
		if id == "" {
			id = sent.Get("id").Str
		}
		expect(t, sent, "id", id, "recipients.#", "1", "recipients.0.to", reviewer)
	}
	expect(t, app.Call(reviewer, "check_inbox", args{"limit": "20", "folder": " INBOX", "wait_seconds": 0.0}),
		"messages.#", "1", "messages.0.untrusted.body", body, "messages.0.no_reply", "true")
	expect(t, app.Call(reviewer, "mark_messages", args{"ids": " " + strings.ToUpper(id), "as": "Read"}), "changed.0", id)
}
