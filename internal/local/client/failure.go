package client

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"parley/internal/refusal"
)

// foreignAnswer is a refusal by whatever answered in Parley's place, such as a proxy.
type foreignAnswer struct{ refused *refusal.Error }

func (a foreignAnswer) Error() string { return a.refused.Error() }
func (a foreignAnswer) Unwrap() error { return a.refused }

// explainStatus is for a response that holds none of Parley's refusals. It gives a plain error for an outage.
func explainStatus(server string, response *http.Response) error {
	status := fmt.Sprintf("%d %s", response.StatusCode, http.StatusText(response.StatusCode))
	proxyRefuses := func(code refusal.Code, what string) *refusal.Error {
		return refusal.New(code, "A proxy in front of %s %s (%s).", server, what, status)
	}
	switch response.StatusCode {
	case http.StatusRequestEntityTooLarge:
		return proxyRefuses(refusal.TooLarge, "does not take a request this large").
			Then("Send less at once, or ask the server's admin to raise the proxy's limit.")
	case http.StatusUnauthorized, http.StatusProxyAuthRequired:
		return proxyRefuses(refusal.Unauthenticated, "wants a sign-in of its own").
			Then("Ask the server's admin to let agents' requests through to Parley.")
	case http.StatusForbidden, http.StatusUnavailableForLegalReasons:
		return foreignAnswer{proxyRefuses(refusal.Invalid, "forbids this request").
			Then("Ask the server's admin to let it through, or use a network that may reach the server.")}
	case http.StatusTooManyRequests:
		return foreignAnswer{proxyRefuses(refusal.RateLimited, "is limiting requests").Then("Try again later.")}
	}
	if code := response.StatusCode; code == http.StatusRequestTimeout || code == http.StatusTooEarly ||
		code >= http.StatusInternalServerError && code != http.StatusNotImplemented {
		return fmt.Errorf("it answered %s", status)
	}
	if target, err := response.Location(); err == nil {
		return foreignAnswer{refusal.New(refusal.Invalid, "%s redirects to %.200s (%s), and the token is not sent on.", server, target.Scheme+"://"+target.Host+target.Path, status).
			Then("If the server has moved, sign in at its new address.")}
	}
	return foreignAnswer{refusal.New(refusal.Invalid, "%s does not answer as a Parley server does (%s).", server, status).
		Then("Use the address of the server's first page, with no path.")}
}

func unreachable(server string, err error) error {
	if untrusted, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return foreignAnswer{refusal.New(refusal.Invalid, "The certificate of %s is not trusted: %v.", server, untrusted.Err).
			Then("Check the address, or add the server's certificate authority to this machine.")}
	}
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err
	}
	return refusal.New(refusal.Unavailable, "Parley cannot be reached at %s: %v.", server, err).
		Then("Check the address, and that the server is running.")
}

// mayPass reports whether the same call could succeed in a moment. Parley's own limits last an hour.
func mayPass(err error) bool {
	answer, isForeign := errors.AsType[foreignAnswer](err)
	return refusal.Is(err, refusal.Unavailable) || isForeign && answer.refused.Code == refusal.RateLimited
}

// isWorthWaitingOut is for those who wait for hours. Some proxies answer 404 while the server restarts.
func isWorthWaitingOut(err error) bool {
	_, isForeign := errors.AsType[foreignAnswer](err)
	return isForeign || mayPass(err) || refusal.Is(err, refusal.Suspended)
}
