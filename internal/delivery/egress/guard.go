package egress

import (
	"net/netip"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"syscall"

	"code.dny.dev/ssrf"

	"parley/internal/refusal"
)

const maxURL = 2048

// numericHost matches 2130706433, 0x7f.1 and the like, which some resolvers read as an address.
var numericHost = regexp.MustCompile(`(^|\.)([0-9]+|0x[0-9a-f]*)$`)

// CheckURL refuses a URL that the client would refuse, so that whoever registers it learns why at
// once. It looks up no name: where a name leads can change, so that is checked at each connection.
func CheckURL(raw string, options Options) error {
	if len(raw) > maxURL {
		return refusal.New(refusal.TooLarge, "A URL can be at most %d bytes long.", maxURL)
	}
	parsed, err := url.Parse(raw)
	if err != nil || strings.Contains(raw, " ") {
		return refusal.New(refusal.Invalid, "That is not a URL.").
			Then("Write it as https://example.com/path, with no spaces.")
	}
	return newGuard(options).checkURL(parsed)
}

type guard struct {
	addresses     *ssrf.Guardian
	plainLoopback bool
}

func newGuard(options Options) guard {
	// A prefix contains no address of the other family, so one list serves for both.
	return guard{ssrf.New(ssrf.WithAnyPort(),
		ssrf.WithAllowedV4Prefixes(options.Allow...), ssrf.WithAllowedV6Prefixes(options.Allow...)), options.PlainLoopback}
}

// checkURL never repeats the URL, whose path or query is often a secret.
func (g guard) checkURL(target *url.URL) error {
	host := strings.TrimSuffix(strings.ToLower(target.Hostname()), ".")
	switch {
	case target.Scheme != "https" && (target.Scheme != "http" || !g.plainLoopback || !IsLoopback(host)):
		return refusal.New(refusal.Invalid, "Parley calls only https URLs.").Then("Give one that starts with https://.")
	case host == "":
		return refusal.New(refusal.Invalid, "That URL has no host.")
	case target.User != nil:
		return refusal.New(refusal.Invalid, "That URL has a user name or password in it.").Then("Leave that part out.")
	}
	if port := target.Port(); port != "" {
		if number, err := strconv.ParseUint(port, 10, 16); err != nil || number == 0 {
			return refusal.New(refusal.Invalid, "That URL's port is not between 1 and 65535.")
		}
	}
	return g.checkHost(host)
}

func (g guard) checkHost(host string) error {
	if address, err := netip.ParseAddr(host); err == nil {
		if !g.allows(address) {
			return errPrivate()
		}
		return nil
	}
	if numericHost.MatchString(host) {
		return refusal.New(refusal.Invalid, "That URL's host is neither a name nor an IP address in its usual form.")
	}
	isLocal := host == "localhost" || strings.HasSuffix(host, ".localhost")
	if isLocal && !g.allows(netip.AddrFrom4([4]byte{127, 0, 0, 1})) && !g.allows(netip.IPv6Loopback()) {
		return errPrivate()
	}
	return nil
}

func (g guard) allows(address netip.Addr) bool {
	return g.addresses.SafeAddr(address.Unmap()) == nil
}

// checkDial sees each resolved address just before the socket connects.
func (g guard) checkDial(network, address string, conn syscall.RawConn) error {
	if g.addresses.Safe(network, address, conn) != nil {
		return errPrivate()
	}
	return nil
}

func errPrivate() error {
	return refusal.New(refusal.Invalid, "That URL leads to a private or reserved address, which Parley does not call.").
		Then("Use a public address, or ask this server's operator to allow that network.")
}
