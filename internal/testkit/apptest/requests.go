package apptest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"parley/internal/transport/web"
)

// Response is an HTTP response, read whole.
type Response struct {
	Status int
	Header http.Header
	Body   string
}

var client = &http.Client{
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	// An idle connection that never carried a request would hold up the server's shutdown.
	Transport: &http.Transport{DisableKeepAlives: true},
}

// Do makes a request to a path on this node and follows no redirect. header is names and values in turn.
func (a *App) Do(method, path string, body io.Reader, header ...string) Response {
	a.t.Helper()
	request, err := http.NewRequestWithContext(a.t.Context(), method, a.Address+path, body)
	Must(a.t, err)
	for pair := range slices.Chunk(header, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	request.Host = cmp.Or(request.Header.Get("Host"), request.Host)
	response, err := client.Do(request)
	Must(a.t, err)
	defer response.Body.Close()
	read, err := io.ReadAll(response.Body)
	Must(a.t, err)
	return Response{response.StatusCode, response.Header, string(read)}
}

// BrowserHeaders are what a person's browser sends with a change.
func (a *App) BrowserHeaders(person string) []string {
	cookie := a.Cookie(person)
	return []string{"Cookie", a.Site.CookieName() + "=" + cookie, "X-CSRF-Token", web.AntiForgeryToken(cookie)}
}

// Get loads a page as a person.
func (a *App) Get(person, path string) Response {
	a.t.Helper()
	return a.Do(http.MethodGet, path, nil, a.BrowserHeaders(person)...)
}

// Post sends a form as a person.
func (a *App) Post(person, path string, form url.Values) Response {
	a.t.Helper()
	header := append(a.BrowserHeaders(person), "Content-Type", "application/x-www-form-urlencoded")
	return a.Do(http.MethodPost, path, strings.NewReader(form.Encode()), header...)
}

// Args are a tool's arguments.
type Args = map[string]any

// RPC posts one JSON-RPC message, exactly as given, to /mcp.
func (a *App) RPC(token string, message []byte, header ...string) Response {
	a.t.Helper()
	return a.Do(http.MethodPost, "/mcp", bytes.NewReader(message), append([]string{
		"Authorization", "Bearer " + token, "Content-Type", "application/json", "Accept", "application/json, text/event-stream",
	}, header...)...)
}

// CallWith calls a tool with a token. args are Args, or a json.RawMessage.
func (a *App) CallWith(token, tool string, args any, header ...string) Response {
	a.t.Helper()
	message, err := json.Marshal(Args{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": Args{"name": tool, "arguments": args}})
	Must(a.t, err)
	return a.RPC(token, message, header...)
}

// TryCall calls a tool as an agent, or a session such as "@ana/coder#api", and returns the result's
// text. A refusal has "error.code".
func (a *App) TryCall(voice, tool string, args any) gjson.Result {
	a.t.Helper()
	address, session, _ := strings.Cut(voice, "#")
	response := a.CallWith(a.Tokens[address], tool, args, "Parley-Session", session)
	text := gjson.Get(response.Body, "result.content.0.text")
	if response.Status != http.StatusOK || !text.Exists() {
		a.t.Fatalf("%s: status %d: %s", tool, response.Status, response.Body)
	}
	return gjson.Parse(text.Str)
}

// Call is TryCall for a call that must not be refused.
func (a *App) Call(voice, tool string, args any) gjson.Result {
	a.t.Helper()
	result := a.TryCall(voice, tool, args)
	if result.Get("error").Exists() {
		a.t.Fatalf("%s: %s", tool, result)
	}
	return result
}
