package oauth_test

import (
	"crypto/x509"
	"encoding/base64"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"parley/internal/auth/oauth"
	"parley/internal/server"
	"parley/internal/testkit/apptest"
)

func TestRegistration(t *testing.T) {
	h := start(t)
	redirects := []string{"cursor://anysphere.cursor-mcp/oauth/callback", "https://www.example.com/cb?x=1", "http://localhost:8787/callback"}
	reply := h.register(apptest.Args{
		"redirect_uris": redirects, "logo_uri": nil, "scope": "openid", "token_endpoint_auth_method": "client_secret_post",
		"grant_types": []string{"authorization_code", "urn:ietf:params:oauth:grant-type:device_code"},
	})
	h.status(reply, http.StatusCreated)
	body := gjson.Parse(reply.Body)
	if body.Get("token_endpoint_auth_method").Str != "none" || body.Get("client_name").Exists() || strings.Contains(reply.Body, "device_code") {
		t.Errorf("the reply is %s", body)
	}
	app := h.as(body.Get("client_id").Str, redirects[0])
	if page := h.Get("@ana", app.authorizeURL(nil)).Body; !strings.Contains(page, "Unnamed harness") || !strings.Contains(page, "<strong>cursor://anysphere.cursor-mcp</strong>") {
		t.Errorf("the consent page is %s", page)
	}
	app.signIn(nil, nil)
	if got := app.consent(with{"redirect_uri": redirects[1]}, nil).Header.Get("HX-Redirect"); !strings.HasPrefix(got, redirects[1]+"&code=") {
		t.Errorf("a redirect with a query became %s", got)
	}

	for _, redirect := range []string{
		"", "/callback", "javascript:alert(1)", "JavaScript://example.com/%0aalert(1)", "data:text/html,x", "file:///etc/hosts",
		"http://example.com/cb", "http://localhost.example.com/cb", "http://localhost:1@example.com/cb", "http://localhost:99999/cb",
		"https://example.com/cb#f", "https://good.example@example.com/", `https://example.com\.good.example/`, "https:///cb", "https://exämple.com/",
	} {
		h.refused(h.register(apptest.Args{"redirect_uris": []string{callback, redirect}}), "invalid_redirect_uri")
	}
	h.refused(h.register(apptest.Args{}), "invalid_redirect_uri")
	h.refused(h.register(apptest.Args{"redirect_uris": callback}), "invalid_client_metadata")
	for _, name := range []string{"two\nlines", "\u202eedoC", strings.Repeat("n", 81)} {
		h.refused(h.register(apptest.Args{"redirect_uris": redirects, "client_name": name}), "invalid_client_metadata")
	}
	h.status(h.register(apptest.Args{"redirect_uris": redirects, "software_id": strings.Repeat("x", 20_000)}), http.StatusRequestEntityTooLarge)
}

func TestAClientsNameIsSealedAndShownAsText(t *testing.T) {
	h := start(t).registered("<i>Marmalade</i>", "https://quince.example.com/cb")
	page := h.Get("@ana", h.authorizeURL(nil)).Body
	for _, want := range []string{"calls itself", "&lt;i&gt;Marmalade&lt;/i&gt;", "<strong>quince.example.com</strong>"} {
		if !strings.Contains(page, want) {
			t.Errorf("the consent page lacks %s", want)
		}
	}
	code := h.code(nil, nil)
	tokens := h.issued(h.exchange(code, nil))
	for _, text := range []string{"Marmalade", "quince", h.id, code, tokens.access, tokens.refresh[:40]} {
		for _, table := range []string{"oauth_clients", "oauth_sign_ins", "credentials", "activity"} {
			if h.Count(table+` t WHERE strpos(t::text, $1) + strpos(t::text, encode(convert_to($1, 'UTF8'), 'hex')) > 0`, text) > 0 {
				t.Errorf("%s holds %q", table, text)
			}
		}
	}
}

func TestRegistrationIsLimitedAndUnusedClientsExpire(t *testing.T) {
	h := start(t)
	used, unused := h.registered("Used", callback), h.registered("Unused", callback)
	used.signIn(nil, nil)
	h.SQL(`UPDATE oauth_clients SET expires_at = expires_at - interval '1 day'`)
	h.stopped(unused.authorizeURL(nil), "registration has expired")
	used.signIn(nil, nil)

	h.SQL(`SELECT attempt('register 127.0.0.1', 60, '1 hour', 57)`)
	h.registered("The sixtieth", callback)
	if kept := h.Count("oauth_clients"); kept != 2 {
		t.Errorf("%d clients are kept", kept)
	}
	h.status(h.register(apptest.Args{"redirect_uris": []string{callback}}), http.StatusTooManyRequests)
}

func TestTheOperatorsClients(t *testing.T) {
	file := filepath.Join(t.TempDir(), "clients.json")
	write := func(text string) { apptest.Must(t, os.WriteFile(file, []byte(text), 0o600)) }
	write("\uFEFF[{\"client_id\": \"wiki\", \"client_name\": \"Wiki\",\r\n\"redirect_uris\": [\"https://wiki.example.com/cb\"]}]\r\n")
	h := start(t, func(s *server.Settings) { s.OAuth.Clients = file }).as("wiki", "https://wiki.example.com/cb")
	tokens := h.signIn(nil, nil)
	h.whoami(tokens.access)
	h.refused(h.on(h.Node()).refresh(tokens.refresh, nil), "invalid_client") // once it is out of the file
	h.issued(h.refresh(tokens.refresh, nil))

	for text, want := range map[string]string{
		`{}`: "JSON list", `[{}]`: "no client_id", `[{"client_id": "parley-cli"}]`: "is taken",
		`[{"client_id": "wiki", "redirect_uris": ["http://wiki.example.com/cb"]}]`: "wiki: Redirect 1",
	} {
		write(text)
		if _, err := oauth.New(oauth.Settings{TokenLifetime: time.Hour, Clients: file}, h.URL, h.DB, h.Store.Ring, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
	for _, settings := range []oauth.Settings{{}, {TokenLifetime: 25 * time.Hour}, {TokenLifetime: time.Hour, RefreshGrace: -time.Second}} {
		if _, err := oauth.New(settings, h.URL, h.DB, h.Store.Ring, nil); err == nil {
			t.Errorf("%+v was accepted", settings)
		}
	}
}

func TestMetadataDocuments(t *testing.T) {
	var connections, fetches atomic.Int32
	mock := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fetches.Add(1)
		id, padding := "https://"+r.Host+r.URL.Path, ""
		methods := `"none", "private_key_jwt"`
		switch r.URL.Path {
		case "/moved":
			http.Redirect(w, r, "/client.json", http.StatusFound)
		case "/missing":
			w.WriteHeader(http.StatusNotFound)
		case "/impostor":
			id = "https://" + r.Host + "/client.json"
		case "/large":
			padding = strings.Repeat(" ", 17<<10)
		case "/confidential":
			methods = `"private_key_jwt"`
		case "/page":
			padding = "<html>"
		}
		fmt.Fprintf(w, `%s{"client_id": %q, "client_name": "Documented", "redirect_uris": ["http://example.com/cb", "http://127.0.0.1/callback"],
			"grant_types": ["authorization_code", "implicit"], "token_endpoint_auth_method": "private_key_jwt",
			"token_endpoint_auth_methods_supported": [%s]}`, padding, id, methods)
	}))
	mock.Config.ConnState = func(net.Conn, http.ConnState) { connections.Add(1) }
	mock.StartTLS()
	t.Cleanup(mock.Close)
	roots := x509.NewCertPool()
	roots.AddCert(mock.Certificate())

	guarded := start(t, func(s *server.Settings) { s.OutboundRoots = roots }).as(mock.URL+"/client.json", callback)
	guarded.stopped(guarded.authorizeURL(nil), "private or reserved address")
	h := guarded.on(guarded.Node(func(s *server.Settings) {
		s.OutboundRoots, s.AllowNetworks = roots, []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")}
	}))
	h.status(h.Do(http.MethodGet, h.authorizeURL(nil), nil), http.StatusSeeOther)
	h.refused(h.exchange("code", nil), "invalid_grant")
	if connections.Load() != 0 {
		t.Fatal("the mock was called for a visitor, or from a network that is not allowed")
	}

	if page := h.Get("@ana", h.authorizeURL(nil)).Body; !strings.Contains(page, "<strong>"+mock.Listener.Addr().String()+"</strong>") {
		t.Errorf("the consent page does not name the document's host: %s", page)
	}
	h.whoami(h.issued(h.refresh(h.signIn(nil, nil).refresh, nil)).access)
	h.stopped(h.authorizeURL(with{"redirect_uri": "http://example.com/cb"}), "redirect_uri is not one")
	if got := fetches.Load(); got != 1 {
		t.Errorf("the document was fetched %d times", got)
	}
	for path, why := range map[string]string{
		"/moved": "redirect", "/missing": "status 404", "/impostor": "not its own address", "/large": "16 KiB", "/page": "not a JSON",
		"": "with a path", "/a/../client.json": "dot segments", "/client.json#f": "no fragment", "/confidential": "checks neither",
	} {
		h.stopped(h.authorizeURL(with{"client_id": mock.URL + path}), why)
	}
	h.stopped(h.authorizeURL(with{"client_id": "http://" + mock.Listener.Addr().String() + "/client.json"}), "only https")
	mock.Close()
	h.stopped(h.authorizeURL(with{"client_id": mock.URL + "/gone"}), "could not reach it")
}

func TestAnUnknownClientIsChallengedInItsOwnScheme(t *testing.T) {
	h := start(t).as("client_forgotten", callback)
	basic := h.Do(http.MethodPost, "/oauth/token", strings.NewReader("grant_type=refresh_token&refresh_token=x"),
		"Content-Type", "application/x-www-form-urlencoded", "Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(h.id+":")))
	for want, response := range map[string]apptest.Response{`Basic realm="Parley"`: basic, "": h.refresh("x", nil)} {
		h.refused(response, "invalid_client")
		if got := response.Header.Get("WWW-Authenticate"); got != want {
			t.Errorf("the challenge is %q, want %q", got, want)
		}
	}
}
