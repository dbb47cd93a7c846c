package oauth_test

import (
	"encoding/json"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"golang.org/x/oauth2"

	"parley/internal/testkit/apptest"
	"parley/internal/testkit/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

const (
	coder    = "@ana/coder"
	callback = "http://127.0.0.1:49152/callback"
)

// with holds parameters to change. An empty value removes one.
type with map[string]string

func (w with) over(base with) url.Values {
	maps.Copy(base, w)
	values := url.Values{}
	for name, value := range base {
		if value != "" {
			values.Set(name, value)
		}
	}
	return values
}

// harness plays a client, and @ana at the consent page.
type harness struct {
	*apptest.App
	t                      *testing.T
	id, redirect, verifier string
}

func start(t *testing.T, options ...apptest.Option) harness {
	t.Helper()
	t.Parallel()
	return harness{apptest.Start(t, apptest.Pair, options...), t, "parley-cli", callback, oauth2.GenerateVerifier()}
}

func (h harness) as(id, redirect string) harness {
	h.id, h.redirect = id, redirect
	return h
}

func (h harness) on(node *apptest.App) harness {
	h.App = node
	return h
}

func (h harness) authorizeURL(changes with) string {
	return "/oauth/authorize?" + changes.over(with{
		"response_type": "code", "client_id": h.id, "redirect_uri": h.redirect, "state": "a b&c",
		"code_challenge": oauth2.S256ChallengeFromVerifier(h.verifier), "code_challenge_method": "S256",
	}).Encode()
}

func (h harness) consent(request, answer with) apptest.Response {
	return h.Post("@ana", h.authorizeURL(request), answer.over(with{"answer": "allow", "agent": coder}))
}

// sentBack is the query with which a response sends the browser to the harness.
func (h harness) sentBack(response apptest.Response) url.Values {
	h.t.Helper()
	query, ok := strings.CutPrefix(response.Header.Get("HX-Redirect")+response.Header.Get("Location"), h.redirect+"?")
	values, err := url.ParseQuery(query)
	if !ok || err != nil || values.Get("state") != "a b&c" || values.Get("iss") != h.URL.String() {
		h.t.Fatalf("not sent back with state and iss: %+v", response)
	}
	return values
}

func (h harness) code(request, answer with) string {
	h.t.Helper()
	return h.sentBack(h.consent(request, answer)).Get("code")
}

func (h harness) postForm(path string, form url.Values) apptest.Response {
	return h.Do(http.MethodPost, path, strings.NewReader(form.Encode()), "Content-Type", "application/x-www-form-urlencoded")
}

func (h harness) exchange(code string, changes with) apptest.Response {
	return h.postForm("/oauth/token", changes.over(with{
		"grant_type": "authorization_code", "code": code, "code_verifier": h.verifier, "client_id": h.id, "redirect_uri": h.redirect,
	}))
}

func (h harness) refresh(token string, changes with) apptest.Response {
	return h.postForm("/oauth/token", changes.over(with{"grant_type": "refresh_token", "refresh_token": token, "client_id": h.id}))
}

func (h harness) register(metadata any) apptest.Response {
	body, err := json.Marshal(metadata)
	apptest.Must(h.t, err)
	return h.Do(http.MethodPost, "/oauth/register", strings.NewReader(string(body)), "Content-Type", "application/json")
}

func (h harness) registered(name, redirect string) harness {
	h.t.Helper()
	response := h.register(apptest.Args{"client_name": name, "redirect_uris": []string{redirect}})
	h.status(response, http.StatusCreated)
	return h.as(gjson.Get(response.Body, "client_id").Str, redirect)
}

type pair struct{ access, refresh, scope string }

func (h harness) issued(response apptest.Response) pair {
	h.t.Helper()
	h.status(response, http.StatusOK)
	body := gjson.Parse(response.Body)
	return pair{body.Get("access_token").Str, body.Get("refresh_token").Str, body.Get("scope").Str}
}

func (h harness) signIn(request, answer with) pair {
	h.t.Helper()
	return h.issued(h.exchange(h.code(request, answer), nil))
}

func (h harness) status(response apptest.Response, want int) {
	h.t.Helper()
	if response.Status != want {
		h.t.Fatalf("got status %d, want %d: %s", response.Status, want, response.Body)
	}
}

func (h harness) refused(response apptest.Response, code string) {
	h.t.Helper()
	if response.Status < 400 || response.Status > 499 || gjson.Get(response.Body, "error").Str != code {
		h.t.Fatalf("got status %d and %s, want the error %s", response.Status, response.Body, code)
	}
}

// stopped checks that the person gets an explanation and is sent nowhere.
func (h harness) stopped(path, why string) {
	h.t.Helper()
	if page := h.Get("@ana", path); page.Status != http.StatusUnprocessableEntity || !strings.Contains(page.Body, why) {
		h.t.Fatalf("%s: want a page that says %q, got %+v", path, why, page)
	}
}

func (h harness) whoami(token string) gjson.Result {
	h.t.Helper()
	response := h.CallWith(token, "whoami", nil)
	h.status(response, http.StatusOK)
	result := gjson.Get(response.Body, "result.structuredContent")
	if !result.Get("address").Exists() {
		h.t.Fatalf("whoami: %s", response.Body)
	}
	return result
}

func (h harness) dead(tokens pair) {
	h.t.Helper()
	h.status(h.CallWith(tokens.access, "whoami", nil), http.StatusUnauthorized)
	h.refused(h.refresh(tokens.refresh, nil), "invalid_grant")
}
