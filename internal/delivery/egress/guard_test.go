package egress

import (
	"net/netip"
	"strings"
	"testing"

	"parley/internal/refusal"
)

// Nothing in this file opens a connection or looks up a name.

var office = Options{Allow: []netip.Prefix{netip.MustParsePrefix("10.1.0.0/16"), netip.MustParsePrefix("fd00:1::/32")}}

func TestAddressDecisions(t *testing.T) {
	for address, want := range map[string]struct{ byDefault, inOffice bool }{
		"93.184.216.34:443": {true, true}, "93.184.216.34:8443": {true, true}, "[2606:2800::1]:443": {true, true},
		"10.1.2.3:443": {false, true}, "[fd00:1::5]:443": {false, true},
		"10.2.0.1:443": {}, "172.16.0.1:443": {}, "192.168.1.1:443": {}, "127.0.0.1:443": {}, "0.0.0.0:443": {},
		"169.254.1.1:443": {}, "100.64.0.1:443": {}, "224.0.0.1:443": {}, "255.255.255.255:443": {},
		"[::1]:443": {}, "[::]:443": {}, "[fe80::1]:443": {}, "[fd00:2::1]:443": {}, "[::ffff:127.0.0.1]:443": {},
		"[64:ff9b::a00:1]:443": {}, "[2002:a00:1::]:443": {},
	} {
		for options, allowed := range map[*Options]bool{{}: want.byDefault, &office: want.inOffice} {
			network := "tcp4"
			if address[0] == '[' {
				network = "tcp6"
			}
			if err := newGuard(*options).checkDial(network, address, nil); (err == nil) != allowed {
				t.Errorf("dial %s allowing %v: %v", address, options.Allow, err)
			}
			if err := CheckURL("https://"+address+"/hook", *options); (err == nil) != allowed {
				t.Errorf("register %s allowing %v: %v", address, options.Allow, err)
			}
		}
	}
}

func TestCheckURLSaysWhy(t *testing.T) {
	for raw, want := range map[string]string{
		"http://example.com/secret":      "only https",
		"example.com/secret":             "only https",
		"":                               "only https",
		"https:///secret":                "no host",
		"https://ana:secret@example.com": "password",
		"https://example.com:0":          "port",
		"https://example.com:65536":      "port",
		"https://example.com/a secret":   "no spaces",
		"https://example.com/secret\n":   "not a URL",
		"https://LocalHost./secret":      "private",
		"https://app.localhost":          "private",
		"https://[fe80::1%25eth0]":       "private",
		"https://2130706433":             "usual form",
		"https://0x7F.1":                 "usual form",
		strings.Repeat("secret", maxURL): "at most",
	} {
		err := CheckURL(raw, office)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%.40q: got %v, want %q", raw, err, want)
		} else if !refusal.Is(err, refusal.Invalid) && !refusal.Is(err, refusal.TooLarge) {
			t.Errorf("%.40q: %v is not a refusal", raw, err)
		}
	}
	for _, raw := range []string{"https://example.com", "HTTPS://Example.com:8443/a?b=c", "https://1password.example"} {
		if err := CheckURL(raw, Options{}); err != nil {
			t.Errorf("%s: %v", raw, err)
		}
	}
	if err := CheckURL("https://localhost:8443", Options{Allow: loopback}); err != nil {
		t.Errorf("localhost with loopback allowed: %v", err)
	}
}
