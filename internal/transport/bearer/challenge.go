package bearer

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"parley/internal/api"
	"parley/internal/auth/caller"
	"parley/internal/refusal"
)

// Refuse answers a request with a refusal and its HTTP status. public is the server's address.
func Refuse(w http.ResponseWriter, r *http.Request, public *url.URL, err error) {
	refused := refusal.From(r.Context(), err)
	Challenge(w.Header(), r, public, refused)
	WriteRefusal(w, Status(refused), refused)
}

// Status is the HTTP status that an agent gets with a refusal.
func Status(refused *refusal.Error) int {
	switch refused.Code {
	case refusal.Invalid, refusal.UnknownRecipient, refusal.KeyReused, refusal.TaskEnded:
		return cmp.Or(refused.OwnStatus, http.StatusBadRequest)
	}
	if status := refused.Status(); status != http.StatusUnprocessableEntity {
		return status
	}
	return http.StatusForbidden // permissions and brakes
}

// WriteRefusal writes a refusal as JSON.
func WriteRefusal(w http.ResponseWriter, status int, refused *refusal.Error) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Del("Content-Length") // of the response that this replaces
	w.WriteHeader(status)
	_ = json.MarshalWrite(w, api.Failure{Error: refused}, jsontext.AllowInvalidUTF8(true)) // the client may have gone
}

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

// SameOrigin keeps other sites' pages from using an endpoint. refuse answers them in the endpoint's own form.
func SameOrigin(endpoint http.Handler, refuse func(http.ResponseWriter, *http.Request, error)) http.Handler {
	protection := http.NewCrossOriginProtection()
	protection.SetDenyHandler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		refuse(w, r, refusal.New(refusal.Invalid, "A page of another site cannot use this server.").
			Then("Its operator can allow that site with --client-origins.").WithStatus(http.StatusForbidden))
	}))
	return protection.Handler(endpoint)
}
