package address

import (
	"net/netip"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"parley/internal/refusal"
)

const maxHost = 253

// Names are ASCII, so that none can pass for another. A single word is left out because "@ben@home" is more likely a slip.
var hostName = regexp.MustCompile(`^(localhost|([a-z0-9]([a-z0-9-]*[a-z0-9])?\.)+[a-z]([a-z0-9-]*[a-z0-9])?)$`)

// cutHost splits "@ben/reviewer@example.org" at the @ before its host.
func cutHost(text string) (name, host string, found bool) {
	text = strings.TrimSpace(text)
	if at := strings.LastIndexByte(text, '@'); at > 0 && !strings.HasSuffix(strings.TrimSpace(text[:at]), "/") {
		return text[:at], text[at+1:], true
	}
	return text, "", false
}

// cleanHost gives a host and its port their one spelling, or is empty if they are not that.
func cleanHost(text string) string {
	host, port := cleanHandle(text), ""
	if at := strings.LastIndexByte(host, ':'); at > strings.LastIndexByte(host, ']') {
		number, err := strconv.ParseUint(host[at+1:], 10, 16)
		if err != nil || number == 0 {
			return ""
		}
		if host = host[:at]; number != 443 {
			port = ":" + strconv.FormatUint(number, 10)
		}
	}
	host = strings.TrimSuffix(host, ".")
	if ip, err := netip.ParseAddrPort(host + ":1"); err == nil && ip.Addr().Zone() == "" && !ip.Addr().Is4In6() {
		return strings.TrimSuffix(ip.String(), ":1") + port
	} else if len(host) > maxHost || !hostName.MatchString(host) {
		return ""
	}
	return host + port
}

// IsHost reports whether text is a host as addresses spell it.
func IsHost(text string) bool { return text != "" && cleanHost(text) == text }

// Server reads a server's URL, or its host alone, for which the scheme is empty.
func Server(typed string) (scheme, host string, err error) {
	host = strings.TrimSpace(typed)
	if parsed, err := url.Parse(host); err == nil && (parsed.Scheme == "https" || parsed.Scheme == "http") &&
		parsed.User == nil && strings.Trim(parsed.Path, "/")+parsed.RawQuery+parsed.Fragment == "" {
		if scheme, host = parsed.Scheme, parsed.Host; scheme == "http" {
			host = strings.TrimSuffix(host, ":80")
		}
	}
	if host = cleanHost(host); host == "" {
		return "", "", refusal.New(refusal.Invalid, "%s is not a server's address.", quote(typed)).
			Then("Write it as https://parley.example.org, in ASCII and with no path.")
	}
	return scheme, host, nil
}

// SeenFrom is the address as the server at host writes it, which is without its own name.
func (a Address) SeenFrom(host string) Address {
	if a.Host == host {
		a.Host = ""
	}
	return a
}

// HostOf returns the host in a stored address, which is empty for one on this server.
func HostOf(stored string) string {
	_, host, _ := cutHost(stored)
	return host
}

// IsRemote reports whether a stored address is on another server.
func IsRemote(stored string) bool { return HostOf(stored) != "" }

// Owner returns the person that a stored address belongs to.
func Owner(stored string) string {
	person, agent, _ := strings.Cut(stored, "/")
	if at := strings.IndexByte(agent, '@'); at > 0 {
		return person + agent[at:]
	}
	return person
}

// AgentOf returns the address of a person's agent.
func AgentOf(person, handle string) string {
	name, host, isRemote := cutHost(person)
	if isRemote {
		return name + "/" + handle + "@" + host
	}
	return name + "/" + handle
}
