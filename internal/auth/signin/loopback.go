package signin

import (
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// A server on loopback answers under each of these names, and a browser keeps separate cookies for
// each. The provider knows one address, so a trip's state says under which name it began.
var loopbackNames = []string{"localhost", "127.0.0.1", "::1"}

// startMark is the end of the state of a trip that begins at host.
func (m *Methods) startMark(host string) string {
	name := strings.ToLower((&url.URL{Host: host}).Hostname())
	if i := slices.Index(loopbackNames, name); i >= 0 && m.url.Scheme == "http" && name != m.url.Hostname() {
		return "." + strconv.Itoa(i)
	}
	return ""
}

// BegunElsewhere gives the origin that holds the cookie of a browser which the provider has sent back to
// host, if that is another. It is only ever this server.
func (m *Methods) BegunElsewhere(state, host string) (origin string, ok bool) {
	for _, name := range loopbackNames {
		there := net.JoinHostPort(name, m.url.Port())
		if mark := m.startMark(there); mark != "" && strings.HasSuffix(state, mark) && mark != m.startMark(host) {
			return "http://" + strings.TrimSuffix(there, ":"), true
		}
	}
	return "", false
}
