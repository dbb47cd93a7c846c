package harness

import (
	"context"
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"parley/internal/delivery/egress"
	"parley/internal/refusal"
)

const (
	endpointPath = "/mcp"
	lookUpTime   = 3 * time.Second
)

// plainURL leaves out user names, queries and anything that a harness would expand.
var plainURL = regexp.MustCompile(`^[\w.:/%~\[\]-]+$`)

func trimEndpoint(serverURL string) string {
	server := strings.TrimRight(strings.TrimSpace(serverURL), "/")
	if trimmed, found := strings.CutSuffix(server, endpointPath); found && !strings.HasSuffix(trimmed, "/") {
		return trimmed
	}
	return server
}

// ServerURL reads a server's address as people type it, and refuses plain http off this machine.
func ServerURL(typed string) (string, error) {
	server := trimEndpoint(typed)
	parsed, err := url.Parse(server)
	if err != nil || !plainURL.MatchString(server) || parsed.Hostname() == "" || parsed.Scheme != "https" && parsed.Scheme != "http" {
		return "", refusal.New(refusal.Invalid, "That is not a Parley server's address.").
			Then("Write it as https://parley.example.com, with no password or query.")
	}
	parsed.Host = strings.ToLower(parsed.Host)
	if parsed.Scheme == "http" && !egress.IsLoopback(parsed.Hostname()) {
		return "", refusal.New(refusal.Invalid, "%s would carry tokens and mail unencrypted.", parsed).
			Then("Use https. Plain http is for a server on this machine.")
	}
	return parsed.String(), nil
}

// MayBePrivate is false only for a server whose addresses are all known to be public.
func MayBePrivate(ctx context.Context, server string) bool {
	parsed, err := url.Parse(server)
	if err != nil {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, lookUpTime)
	defer cancel()
	addresses, err := net.DefaultResolver.LookupNetIP(ctx, "ip", parsed.Hostname())
	return err != nil || slices.ContainsFunc(addresses, func(a netip.Addr) bool {
		return egress.CheckURL("https://"+netip.AddrPortFrom(a.Unmap(), 443).String(), egress.Options{}) != nil
	})
}

// IsSameServer compares two results of ServerURL. It takes localhost, 127.0.0.1 and ::1 for one host.
func IsSameServer(a, b string) bool {
	place := func(server string) string {
		parsed, err := url.Parse(server)
		if err == nil && slices.Contains([]string{"localhost", "127.0.0.1", "::1"}, parsed.Hostname()) {
			return parsed.Scheme + "://localhost:" + parsed.Port() + parsed.Path
		}
		return server
	}
	return place(a) == place(b)
}
