package harness

import (
	"net/url"
	"regexp"
	"slices"
	"strings"

	"parley/internal/delivery/egress"
	"parley/internal/refusal"
)

const endpointPath = "/mcp"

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
