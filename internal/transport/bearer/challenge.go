package bearer

import (
	"fmt"
	"net/http"
	"net/url"

	"parley/internal/auth/caller"
	"parley/internal/refusal"
)

// Challenge sets the WWW-Authenticate header if the refusal is one that signing in would cure, and
// reports whether it is. Such a refusal must be answered with its own HTTP status, 401 or 403.
// public is the server's address.
func Challenge(header http.Header, r *http.Request, public *url.URL, refused *refusal.Error) bool {
	var reason string
	switch {
	case refused.Code == refusal.InsufficientScope:
		reason = `error="insufficient_scope", `
	case refused.Code != refusal.Unauthenticated:
		return false
	case r.Header.Get("Authorization") != "":
		reason = `error="invalid_token", `
	}
	// Some harnesses ask for exactly the scopes that are named here.
	header.Set("WWW-Authenticate", fmt.Sprintf(`Bearer %sresource_metadata="%s%s%s", scope="%s %s"`,
		reason, public, caller.ResourceMetadataPath, r.URL.EscapedPath(), caller.ReadScope, caller.WriteScope))
	return true
}
