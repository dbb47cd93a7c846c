package mcp_test

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"parley/internal/api/service"
	"parley/internal/testkit/apptest"
	"parley/internal/transport/mcp"
)

const (
	stateless = "2026-07-28"
	metaKey   = `"io.modelcontextprotocol/`
)

// Each call goes both ways in each revision: as it is, and then with each fault that its body or headers can have.
func TestPlainCallsGetTheSDKsAnswersAndErrors(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair)
	transport := mcp.New(app.Gate, &service.Service{Relay: app.Relay, Sessions: app.Sessions}, app.Webhooks, app.URL, "1.2.3")
	var picture bytes.Buffer
	apptest.Must(t, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 4, 4))))
	app.Call(reviewer, "post_message", args{"to": coder, "body": "\"\\\n\x00\x7f<u> é\u2028😀", "attachments": args{"name": "a.png", "base64": picture.Bytes()}})
	file := app.Call(coder, "check_inbox", nil).Get("messages.0.untrusted.attachments.0.id").Raw

	compare := func(method, body string, header http.Header) (isPlain bool) {
		t.Helper()
		answers := [2]map[string]any{}
		for i, serve := range []http.HandlerFunc{transport.ServeHTTP, transport.ServeThroughSDK} {
			r, w := httptest.NewRequestWithContext(t.Context(), method, "/mcp", strings.NewReader(body)), httptest.NewRecorder()
			r.Header = header.Clone()
			serve(w, r)
			w.Header().Del("Content-Length")
			if w.Body.Len() > 0 && !gjson.ValidBytes(w.Body.Bytes()) {
				t.Errorf("%s gave %s", body, w.Body)
			}
			answers[i] = map[string]any{"status": w.Code, "header": w.Header(), "body": gjson.ParseBytes(w.Body.Bytes()).Value()}
			isPlain = mcp.IsPlainCall(r, []byte(body))
		}
		if difference := cmp.Diff(answers[0], answers[1]); difference != "" {
			t.Errorf("%s %s with %v (-ours +the SDK's):\n%s", method, body, header, difference)
		}
		return isPlain
	}

	for _, revision := range []string{"", "2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", stateless} {
		request := func(tool, arguments string) (string, http.Header) {
			header := http.Header{"Authorization": {"Bearer " + app.Tokens[coder]}, "Content-Type": {"application/json"}}
			meta := `"progressToken":7`
			if revision != "" {
				header.Set("Mcp-Protocol-Version", revision)
			}
			if revision == stateless {
				header["Mcp-Method"], header["Mcp-Name"] = []string{"tools/call"}, []string{tool}
				meta += `,` + metaKey + `protocolVersion":"` + stateless + `",` + metaKey + `clientInfo":{"name":"a","version":"1"},` +
					metaKey + `clientCapabilities":{"roots":{"listChanged":true},"elicitation":{"form":{}}}`
			}
			return fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%q,"arguments":%s,"_meta":{%s}}}`, tool, arguments, meta), header
		}
		for _, call := range [][2]string{
			{"check_inbox", `{}`}, {"check_inbox", `null`}, {"check_inbox", `{"limit":"many"}`}, {"read_attachment", `{"id":` + file + `}`},
			{"post_message", `{"to":"@ana","body":"Hello","key":"once"}`}, {"post_message", `{"to":"@cyd","body":"Hello"}`},
		} {
			if body, header := request(call[0], call[1]); !compare(http.MethodPost, body, header) {
				t.Errorf("%s went through the SDK", body)
			}
		}

		body, header := request("check_inbox", `{}`)
		compare(http.MethodPut, body, header)
		compare(http.MethodPost, "["+body+"]", header)
		compare(http.MethodPost, body+"x", header)
		for part, faults := range map[string][]string{
			`"id":1`:            {`"id":"é\"\u0041"`, `"id":""`, `"id":0`, `"id":-1`, `"id":1.5`, `"id":1e2`, `"id":9007199254740993`, `"id":null`, `"id":{}`, `"ID":1`, `"id":1,"id":2`},
			`"2.0"`:             {`"1.0"`, `2`},
			`"tools/call"`:      {`"tools/Call"`, `null`},
			`"check_inbox"`:     {`"nonsense"`, `""`, `7`, `"check_inbox","inputResponses":7`, `"check_inbox","requestState":7`, `"check_inbox","other":7`},
			`"arguments":{}`:    {`"arguments":[]`, `"arguments":{"after":"\ud800"}`, `"arguments":{"limit":1e999}`, `"Arguments":{"limit":-1}`},
			`"_meta":{`:         {`"_meta":7,"x":{`, `"_meta":null,"x":{`, `"x":{`},
			`"progressToken":7`: {`"progressToken":{}`, metaKey + `logLevel":7`, metaKey + `protocolVersion":"2025-06-18"`, metaKey + `protocolVersion":7`},
			stateless:           {"2025-11-25", "2099-01-01"},
			`clientInfo":`:      {`clientInfo":null,"x":`, `clientInfo":{"name":7},"x":`, `other":`},
			`Capabilities":`:    {`Capabilities":null,"x":`, `Capabilities":{"roots":7},"x":`, `Capabilities":[],"x":`, `other":`},
		} {
			for _, fault := range faults {
				if strings.Contains(body, part) {
					compare(http.MethodPost, strings.Replace(body, part, fault, 1), header)
				}
			}
		}
		for name, faults := range map[string][][]string{
			"Content-Type":         {nil, {"text/plain"}, {"application/json; charset=utf-8"}, {"Application/JSON"}},
			"Last-Event-Id":        {{"1"}},
			"Mcp-Session-Id":       {{"old"}},
			"Mcp-Protocol-Version": {nil, {"2020-01-01"}, {"2099-01-01"}, {stateless}, {revision, revision}},
			"Mcp-Method":           {nil, {"tools/list"}, {"tools/call", "tools/call"}},
			"Mcp-Name":             {nil, {"whoami"}, {"=?base64?Y2hlY2tfaW5ib3g=?="}, {"check_inbox", "whoami"}},
		} {
			for _, values := range faults {
				faulty := header.Clone()
				faulty[name] = values
				compare(http.MethodPost, body, faulty)
			}
		}
	}
}

func TestABadRequestGetsAJSONRPCError(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair)
	for _, c := range []struct {
		body, code, id string
		status         int
	}{
		{``, "-32700", "null", 400},
		{`{"jsonrpc": "2.0", "id": 1, "method": `, "-32700", "null", 400},
		{`[]`, "-32600", "null", 400},
		{`{"id": 4, "method": "ping"}`, "-32600", "4", 400},
		{`{"jsonrpc": "2.0", "id": 5, "method": "tools/call"}`, "-32600", "5", 400},
		{`{"jsonrpc": "2.0", "id": "a", "method": "tools/run"}`, "-32601", `"a"`, 200},
		{`{"jsonrpc": "2.0", "method": "notifications/unheard"}`, "-32601", "null", 400},
	} {
		got := app.RPC(app.Tokens[coder], []byte(c.body))
		answer := gjson.Parse(got.Body)
		if got.Status != c.status || answer.Get("error.code").Raw != c.code || answer.Get("id").Raw != c.id || answer.Get("jsonrpc").Str != "2.0" {
			t.Errorf("%s gave %d: %s", c.body, got.Status, got.Body)
		}
	}
}
