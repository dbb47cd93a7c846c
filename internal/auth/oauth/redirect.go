package oauth

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const maxRedirectBytes = 1024

// Redirects are compared as text, and hold only characters that every browser reads as Go does.
var (
	urlCharacters    = regexp.MustCompile(`^[A-Za-z0-9._~:/?\[\]@!$&'()*+,;=%-]+$`)
	loopbackRedirect = regexp.MustCompile(`^http://(localhost|127\.0\.0\.1|\[::1\])(?::([0-9]{1,5}))?(/[^?]*)?(\?.*)?$`)
	webHost          = regexp.MustCompile(`^([A-Za-z0-9._-]+|\[[0-9A-Fa-f:.]+\])(:[0-9]{1,5})?$`)
)

// browserSchemes are handled by the browser itself, and so belong to no app.
var browserSchemes = []string{
	"about", "blob", "chrome", "data", "file", "filesystem", "ftp", "intent", "jar", "javascript", "vbscript", "view-source", "ws", "wss",
}

// isRedirect reports whether a code may be sent to uri: over https, to loopback, or to an app's own scheme.
func isRedirect(uri string) bool {
	if len(uri) > maxRedirectBytes || !urlCharacters.MatchString(uri) {
		return false
	}
	parsed, err := url.Parse(uri)
	if err != nil || parsed.User != nil {
		return false
	}
	switch parsed.Scheme {
	case "https":
		return webHost.MatchString(parsed.Host)
	case "http":
		return withoutPort(uri) != ""
	}
	return parsed.Scheme != "" && parsed.Opaque == "" && !slices.Contains(browserSchemes, parsed.Scheme)
}

// withoutPort is a loopback redirect with its port left out, or empty for any other.
func withoutPort(uri string) string {
	parts := loopbackRedirect.FindStringSubmatch(uri)
	if parts == nil {
		return ""
	}
	if _, err := strconv.ParseUint(cmp.Or(parts[2], "80"), 10, 16); err != nil {
		return ""
	}
	return parts[1] + cmp.Or(parts[3], "/") + parts[4]
}

// Accepts reports whether the client registered a redirect. A program on the person's own machine
// takes whichever port is free, so a loopback redirect may differ in that. Others match exactly.
func (c Client) Accepts(redirect string) bool {
	portless := withoutPort(redirect)
	return isRedirect(redirect) && slices.ContainsFunc(c.Redirects, func(registered string) bool {
		return registered == redirect || portless != "" && portless == withoutPort(registered)
	})
}

// withQuery adds to a redirect's query and leaves what is there as it was registered.
func withQuery(redirect string, values url.Values) string {
	if strings.Contains(redirect, "?") {
		return redirect + "&" + values.Encode()
	}
	return redirect + "?" + values.Encode()
}
