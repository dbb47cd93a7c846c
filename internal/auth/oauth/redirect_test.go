package oauth_test

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
	"testing"

	"parley/internal/auth/oauth"
)

var redirectCases = []struct {
	registered, used string
	accepted         bool
}{
	{"http://localhost/callback", "http://localhost:51234/callback", true},
	{"http://127.0.0.1:33418", "http://127.0.0.1:5000/", true},
	{"http://[::1]:1/cb?a=b", "http://[::1]:2/cb?a=b", true},
	{"https://example.com/cb", "https://example.com/cb", true},
	{"com.example.app:/cb", "com.example.app:/cb", true},
	{"http://localhost/callback", "http://127.0.0.1/callback", false},
	{"http://localhost/callback", "http://localhost:1/callback/", false},
	{"http://localhost/callback", "http://localhost:1/callback?a=b", false},
	{"http://localhost/callback", "http://localhost:1/callback#a", false},
	{"http://localhost/callback", "http://localhost:1@example.com/callback", false},
	{"http://localhost/callback", "http://localhost:65536/callback", false},
	{"http://localhost/callback", "http://localhost:1/callback\n", false},
	{"https://localhost/cb", "https://localhost:8443/cb", false},
	{"https://example.com/cb", "https://example.com:443/cb", false},
	{"https://example.com/cb", "https://EXAMPLE.com/cb", false},
	{"https://example.com/cb", "https://example.com/cb/../other", false},
	{"javascript://a/%0aalert(1)", "javascript://a/%0aalert(1)", false},
}

func TestRedirectsMatchExactlyButForALoopbackPort(t *testing.T) {
	t.Parallel()
	for _, c := range redirectCases {
		if got := (oauth.Client{Redirects: []string{c.registered}}).Accepts(c.used); got != c.accepted {
			t.Errorf("registered %q and used %q: accepted is %v", c.registered, c.used, got)
		}
	}
}

// Matching works on text, so the URL parser is an independent judge of where a redirect leads.
func FuzzRedirectMatching(f *testing.F) {
	for _, c := range redirectCases {
		f.Add(c.registered, c.used)
	}
	f.Fuzz(func(t *testing.T, registered, used string) {
		checkAccepted(t, registered, used)
		checkAccepted(t, used, used)
	})
}

func checkAccepted(t *testing.T, registered, used string) {
	if !(oauth.Client{Redirects: []string{registered}}).Accepts(used) {
		return
	}
	got, err := url.Parse(used)
	if err != nil || got.User != nil || strings.ContainsAny(used, "#\\ \t\r\n") || slices.Contains([]string{"", "javascript", "data", "file"}, got.Scheme) {
		t.Fatalf("accepted %q", used)
	}
	isLoopback := slices.Contains([]string{"localhost", "127.0.0.1", "::1"}, got.Hostname())
	if got.Scheme == "http" && !isLoopback {
		t.Fatalf("accepted %q, which leaves the machine unencrypted", used)
	}
	if used == registered {
		return
	}
	want, err := url.Parse(registered)
	if err != nil || got.Scheme != "http" || want.Scheme != "http" || got.Hostname() != want.Hostname() ||
		cmp.Or(got.EscapedPath(), "/") != cmp.Or(want.EscapedPath(), "/") || got.RawQuery != want.RawQuery {
		t.Fatalf("accepted %q for %q", used, registered)
	}
}
