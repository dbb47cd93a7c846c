package address

import (
	"net/url"
	"strings"
)

// SessionHeader is the HTTP header that names the calling session.
const SessionHeader = "Parley-Session"

// SessionToHeader percent-encodes a session's name, because harnesses cannot send non-ASCII
// headers and expand variables in them.
func SessionToHeader(name string) string {
	return strings.ReplaceAll(url.QueryEscape(name), "+", "%20")
}

// SessionFromHeader reads the header's value, whether or not it is percent-encoded.
func SessionFromHeader(value string) (string, error) {
	if decoded, err := url.PathUnescape(value); err == nil {
		value = decoded
	}
	return SessionName(value)
}
