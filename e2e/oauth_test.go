package e2e_test

import (
	"crypto/x509"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"parley/e2e/browser"
	"parley/internal/server"
	"parley/internal/testkit/apptest"
)

// oauthClient is clients/oauth.mjs, with the loopback port that it is sent back to.
type oauthClient struct {
	*nodeClient
	app     *apptest.App
	tab     *browser.Tab
	answers chan string
}

// startOAuthClient runs an official client as far as opening the browser.
func startOAuthClient(t *testing.T, app *apptest.App, library, document string) *oauthClient {
	t.Helper()
	c := &oauthClient{app: app, tab: browser.New(t, app.Address), answers: make(chan string, 1)}
	callback := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/callback" {
			c.answers <- r.URL.RawQuery
		}
		fmt.Fprint(w, "<!doctype html><title>Harness</title><p>Back at the harness")
	}))
	t.Cleanup(callback.Close)
	c.tab.ExpectOrigin(callback.URL)

	c.nodeClient = startClient(t, "oauth.mjs", "", library, app.Address+"/mcp", callback.URL+"/callback", document)
	c.tab.Go(gjson.Get(c.line(), "authorize").Str)
	c.tab.Fill("Handle", "ana")
	c.tab.Fill("Password", app.Passwords["@ana"])
	c.tab.Click("Sign in")
	c.tab.See("A program that calls itself Example Editor")
	c.tab.See("on this device, at " + callback.Listener.Addr().String())
	return c
}

// exchange answers the client's last report, and returns its next.
func (c *oauthClient) exchange(answer string) gjson.Result {
	c.t.Helper()
	fmt.Fprintln(c.input, answer)
	return gjson.Parse(c.line())
}

// finish connects, and checks a call on each side of a refresh. It returns the client's last report.
func (c *oauthClient) finish(agent, scope string) gjson.Result {
	c.t.Helper()
	c.tab.Click("Connect")
	c.tab.See("Back at the harness")
	first := c.exchange(<-c.answers)
	c.app.SQL(`UPDATE credentials SET expires_at = now() WHERE connection_id IS NOT NULL`)
	second := c.exchange("")
	for _, report := range []gjson.Result{first, second} {
		if report.Get("whoami.address").Str != agent || report.Get("tokens.scope").Str != scope || report.Get("whoami.session.number").Int() != 1 {
			c.t.Errorf("the client reports %s", report)
		}
	}
	if first.Get("tokens.refresh_token").Str == second.Get("tokens.refresh_token").Str {
		c.t.Error("the client did not refresh")
	}
	return second
}

func TestOfficialClientRegistersConsentsCallsAndRefreshes(t *testing.T) {
	t.Parallel()
	c := startOAuthClient(t, apptest.Start(t, apptest.Pair), "sdk", "")
	c.tab.Click("Use another account")
	c.tab.Fill("Handle", "ben")
	c.tab.Fill("Password", c.app.Passwords["@ben"])
	c.tab.Click("Sign in")
	c.tab.See("asks to act as an agent of @ben")
	c.tab.NotSee("Name of the new agent")
	c.tab.Select("Agent", "A new agent")
	c.tab.ExpectStatus(http.StatusUnprocessableEntity)
	c.tab.Fill("Name of the new agent", "reviewer")
	c.tab.Click("Connect")
	c.tab.See("exists already")
	c.tab.Fill("Name of the new agent", "editor")
	c.tab.Shots("consent")
	if id := c.finish("@ben/editor", "parley:read parley:write").Get("client").Str; !strings.HasPrefix(id, "client_") {
		t.Errorf("the client's id is %s", id)
	}
}

func TestOfficialClientSignsInWithAMetadataDocument(t *testing.T) {
	t.Parallel()
	mock := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"client_id": "https://%s/client.json", "client_name": "Example Editor", "redirect_uris": ["http://127.0.0.1/callback"]}`, r.Host)
	}))
	t.Cleanup(mock.Close)
	app := apptest.Start(t, apptest.Pair, func(s *server.Settings) {
		s.OAuth.OfferClientDocuments = true
		s.AllowNetworks = []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")}
		s.OutboundRoots = x509.NewCertPool()
		s.OutboundRoots.AddCert(mock.Certificate())
	})
	c := startOAuthClient(t, app, "client", mock.URL+"/client.json")
	c.tab.See("Its description comes from " + mock.Listener.Addr().String())
	c.tab.Select("Agent", "@ana/coder")
	c.tab.Check("Read-only", true)
	if id := c.finish("@ana/coder", "parley:read").Get("client").Str; id != mock.URL+"/client.json" || app.Count("oauth_clients") != 0 {
		t.Errorf("the client registered as %s", id)
	}
}
