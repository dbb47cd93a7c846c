package oauth_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"golang.org/x/oauth2"

	"parley/internal/core/agent"
	"parley/internal/server"
	"parley/internal/testkit/apptest"
)

func TestDiscoveryLeadsFromTheChallengeToTheEndpoints(t *testing.T) {
	h := start(t)
	challenge := h.Do(http.MethodPost, "/mcp", nil)
	h.status(challenge, http.StatusUnauthorized)
	want := `Bearer resource_metadata="` + h.Address + `/.well-known/oauth-protected-resource/mcp", scope="parley:read parley:write"`
	if got := challenge.Header.Get("WWW-Authenticate"); got != want {
		t.Errorf("the challenge is %s", got)
	}
	for path, resource := range map[string]string{"": "", "/mcp": "/mcp", "/mcp/": "/mcp/", "/api/v1/inbox": "/api/v1/inbox", "/a2a/ben/reviewer": "/a2a/ben/reviewer"} {
		body := gjson.Parse(h.Do(http.MethodGet, "/.well-known/oauth-protected-resource"+path, nil).Body)
		if body.Get("resource").Str != h.Address+resource || body.Get("authorization_servers.0").Str != h.Address {
			t.Errorf("%s: %s", path, body)
		}
	}
	h.status(h.Do(http.MethodGet, "/.well-known/oauth-protected-resource/other", nil), http.StatusNotFound)
	h.status(h.Do(http.MethodGet, "/.well-known/openid-configuration", nil), http.StatusNotFound)

	body := gjson.Parse(h.Do(http.MethodGet, "/.well-known/oauth-authorization-server", nil).Body)
	if body.Get("issuer").Str != h.Address || body.Get("code_challenge_methods_supported").Raw != `["S256"]` ||
		body.Get("client_id_metadata_document_supported").Bool() {
		t.Errorf("the server's metadata is %s", body)
	}

	// Someone typed localhost into the harness.
	host := "localhost:" + h.URL.Port()
	resource := gjson.Get(h.Do(http.MethodGet, "/.well-known/oauth-protected-resource/mcp", nil, "Host", host).Body, "resource").Str
	if resource != "http://"+host+"/mcp" {
		t.Errorf("under the name localhost, the resource is %s", resource)
	}
	h.whoami(h.signIn(with{"resource": resource}, nil).access)
}

func TestPagesOfOtherOrigins(t *testing.T) {
	const listed, other = "https://app.example.com", "https://other.example.com"
	h := start(t, func(s *server.Settings) { s.ClientOrigins = []string{" HTTPS://App.Example.com/"} })
	for path, want := range map[string]string{
		"/.well-known/oauth-authorization-server": "*", "/.well-known/oauth-protected-resource/mcp": "*",
		"/oauth/register": "*", "/oauth/token": "*", "/oauth/revoke": "*", "/oauth/authorize": "", "/mcp": "",
	} {
		if got := h.Do(http.MethodOptions, path, nil, "Origin", other).Header.Get("Access-Control-Allow-Origin"); got != want {
			t.Errorf("%s allows the origin %q", path, got)
		}
	}
	h.status(h.CallWith(h.Tokens[coder], "whoami", nil, "Origin", other, "Sec-Fetch-Site", "cross-site"), http.StatusForbidden)
	h.status(h.Do(http.MethodOptions, "/mcp", nil, "Origin", listed), http.StatusNoContent)
	call := h.CallWith(h.Tokens[coder], "whoami", nil, "Origin", listed, "Sec-Fetch-Site", "cross-site")
	if call.Status != http.StatusOK || call.Header.Get("Access-Control-Allow-Origin") != listed {
		t.Errorf("a listed origin got %+v", call)
	}
}

func TestFaultyRequestsGetNoCode(t *testing.T) {
	h := start(t)
	for _, c := range []struct {
		request with
		want    string
	}{
		{with{"code_challenge_method": "plain", "code_challenge": h.verifier}, "invalid_request"},
		{with{"code_challenge_method": ""}, "invalid_request"},
		{with{"code_challenge_method": "", "code_challenge": ""}, "invalid_request"},
		{with{"code_challenge": "c2hvcnQ"}, "invalid_request"},
		{with{"response_type": "token"}, "unsupported_response_type"},
		{with{"resource": "https://other.example.com/mcp"}, "invalid_target"},
		{with{"resource": h.Address + "/admin"}, "invalid_target"},
	} {
		for _, response := range []apptest.Response{h.Get("@ana", h.authorizeURL(c.request)), h.consent(c.request, nil)} {
			if got := h.sentBack(response); got.Get("error") != c.want || got.Has("code") {
				t.Errorf("%v: got %v", c.request, got)
			}
		}
	}
	for _, redirect := range []string{"https://other.example.com/callback", "http://127.0.0.1:49152/other", "http://127.0.0.1.example.com/callback"} {
		h.stopped(h.authorizeURL(with{"redirect_uri": redirect}), "redirect_uri is not one")
		h.status(h.consent(with{"redirect_uri": redirect}, nil), http.StatusUnprocessableEntity)
	}
	h.stopped(h.authorizeURL(with{"client_id": "nobody\x00\xff"}), "does not know the harness")
	h.stopped(h.authorizeURL(nil)+"&client_id=other", "more than once")
	h.stopped(h.authorizeURL(with{"state": strings.Repeat("s", 5000)}), "4096 bytes")
	// A stranger's website is never visited without a click.
	h.stopped(h.registered("Site", "https://site.example.com/cb").authorizeURL(with{"code_challenge": ""}), "PKCE is required")
	if made := h.Count("oauth_sign_ins"); made != 0 {
		t.Errorf("%d connections were made", made)
	}
}

func TestOnlyTheOwnersBrowserConsents(t *testing.T) {
	h := start(t)
	path := h.authorizeURL(nil)
	if got := h.Do(http.MethodGet, path, nil).Header.Get("Location"); got != "/signin?next="+url.QueryEscape(path) {
		t.Errorf("a visitor is sent to %s", got)
	}
	h.status(h.Do(http.MethodPost, path, strings.NewReader("answer=allow&agent="+coder), h.BrowserHeaders("@ana")[:2]...), http.StatusForbidden)
	h.status(h.consent(nil, with{"agent": "@ben/reviewer"}), http.StatusNotFound)
	if got := h.sentBack(h.consent(with{"answer": "allow"}, with{"answer": ""})); got.Get("error") != "access_denied" {
		t.Errorf("an answer in the harness's query gave %v", got)
	}
	query, err := url.ParseQuery(strings.TrimPrefix(path, "/oauth/authorize?"))
	apptest.Must(t, err)
	request, err := h.Site.OAuth.Read(t.Context(), query)
	apptest.Must(t, err)
	_, err = request.Allow(t.Context(), h.As(coder), coder, false)
	apptest.Refused(t, err, "invalid")
	if made := h.Count("oauth_sign_ins"); made != 0 {
		t.Errorf("%d connections were made", made)
	}
}

func TestACodeWorksOnceAndOnlyForItsClient(t *testing.T) {
	h := start(t)
	code := h.code(nil, nil)
	h.refused(h.exchange(code, with{"code_verifier": ""}), "invalid_request")
	h.refused(h.exchange(code, with{"code_verifier": oauth2.GenerateVerifier()}), "invalid_grant")
	h.refused(h.exchange(code, with{"code_verifier": oauth2.S256ChallengeFromVerifier(h.verifier)}), "invalid_grant")
	h.refused(h.exchange(code, with{"redirect_uri": "http://127.0.0.1:1/callback"}), "invalid_grant")
	h.refused(h.exchange(code, with{"client_id": h.registered("Other", callback).id}), "invalid_grant")
	h.refused(h.exchange(code, with{"resource": h.Address + "/a2a"}), "invalid_target")
	h.refused(h.exchange(code, with{"grant_type": "password"}), "unsupported_grant_type")
	h.refused(h.exchange("\x00\xff", nil), "invalid_grant")
	h.status(h.CallWith(code, "whoami", nil), http.StatusUnauthorized)

	tokens := h.issued(h.exchange(code, nil))
	h.refused(h.exchange(code, with{"code_verifier": oauth2.GenerateVerifier()}), "invalid_grant")
	h.whoami(tokens.access)
	h.refused(h.exchange(code, nil), "invalid_grant")
	h.dead(tokens)

	code = h.code(nil, nil)
	h.SQL(`UPDATE credentials SET expires_at = expires_at - interval '5 minutes' WHERE audience IS NOT NULL`)
	h.refused(h.exchange(code, nil), "invalid_grant")

	code = h.code(nil, nil)
	apptest.Must(t, agent.RevokeAll(t.Context(), h.As("@ana"), coder))
	h.refused(h.exchange(code, nil), "invalid_grant")
}

func TestSparseRequestsGetSensibleDefaults(t *testing.T) {
	h := start(t)
	for _, scope := range []string{"", "offline_access", "openid parley:write offline_access parley:read", "parley:write"} {
		response := h.exchange(h.code(with{"scope": scope}, nil), with{"redirect_uri": ""})
		tokens := h.issued(response)
		if tokens.scope != "parley:read parley:write" || gjson.Get(response.Body, "expires_in").Int() != 3600 ||
			response.Header.Get("Cache-Control") != "no-store" {
			t.Errorf("the scope %q gave %+v", scope, response)
		}
		h.whoami(tokens.access)
	}
	h.whoami(h.signIn(with{"resource": h.Address + "/"}, nil).access)
	h.registered("One redirect", "https://site.example.com/cb").signIn(with{"redirect_uri": ""}, nil)
	// Registered with no port, used with one.
	portless := h.registered("Claude Code", "http://localhost/callback")
	if got := h.whoami(portless.as(portless.id, "http://localhost:51234/callback").signIn(nil, with{"agent": "new", "handle": " Claude "}).access); got.Get("address").Str != "@ana/claude" {
		t.Errorf("the new agent is %s", got)
	}
}

func TestConsentChoosesNoExistingAgent(t *testing.T) {
	h := start(t)
	// @ana has one agent, and the second client calls itself after it.
	for _, client := range []harness{h, h.registered("Coder", callback)} {
		if page := h.Get("@ana", client.authorizeURL(nil)).Body; !strings.Contains(page, "Choose an agent") {
			t.Errorf("the page does not ask: %s", page)
		}
	}
	h.status(h.consent(nil, with{"agent": ""}), http.StatusNotFound)
}
