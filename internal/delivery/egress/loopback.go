package egress

import (
	"net/netip"
	"strings"
)

// IsLoopback reports whether a host is this machine, the one place that may be reached without TLS.
func IsLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}
