package signin

import (
	"net/http"
	"net/netip"
)

// Network names where a request comes from, for rate limits. One IPv6 customer holds a whole /64.
func Network(r *http.Request) string {
	remote, _ := netip.ParseAddrPort(r.RemoteAddr)
	address := remote.Addr().Unmap()
	if address.Is6() {
		return netip.PrefixFrom(address.WithZone(""), 64).Masked().String()
	}
	return address.String()
}
