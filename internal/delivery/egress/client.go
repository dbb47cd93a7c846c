// Package egress is the only HTTP client for URLs that strangers choose (client metadata, webhooks,
// push). It speaks https alone, follows no redirect, uses no proxy, and checks each address after
// name resolution, at the moment of connecting.
package egress

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"net"
	"net/http"
	"net/netip"
	"time"

	"parley/internal/refusal"
)

const (
	// MaxResponse is the most bytes of a response body that can be read.
	MaxResponse = 1 << 20

	maxHeaders     = 32 << 10
	connectTimeout = 5 * time.Second
	requestTimeout = 15 * time.Second
)

// Options are the operator's choices. The zero value reaches the public internet only.
type Options struct {
	// Allow lists the private networks that may be reached all the same.
	Allow []netip.Prefix
	// MaxResponse replaces the usual limit on a response's body if it is not 0.
	MaxResponse int
	// RootCAs replaces the system's certificate authorities if it is not nil.
	RootCAs *x509.CertPool
	// PlainLoopback lets plain HTTP go to this machine, if Allow lists it.
	PlainLoopback bool
}

// New makes a guarded client, which should be shared. What it refuses comes back as a
// *refusal.Error inside the usual *url.Error.
func New(options Options) *http.Client {
	guard := newGuard(options)
	dialer := &net.Dialer{Timeout: connectTimeout, Control: guard.checkDial}
	return &http.Client{
		Timeout: requestTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error {
			return refusal.New(refusal.Invalid, "That URL answered with a redirect, which Parley does not follow.").
				Then("Give the final URL.")
		},
		Transport: &transport{guard: guard, limit: cmp.Or(options.MaxResponse, MaxResponse), Transport: &http.Transport{
			DialContext:            dialer.DialContext,
			TLSClientConfig:        &tls.Config{MinVersion: tls.VersionTLS12, RootCAs: options.RootCAs},
			TLSHandshakeTimeout:    connectTimeout,
			MaxResponseHeaderBytes: maxHeaders,
			MaxIdleConns:           100,
			MaxIdleConnsPerHost:    8,
			IdleConnTimeout:        time.Minute,
			ForceAttemptHTTP2:      true,
		}},
	}
}

type transport struct {
	*http.Transport
	guard guard
	limit int
}

func (t *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	if err := t.guard.checkURL(request.URL); err != nil {
		if request.Body != nil {
			_ = request.Body.Close()
		}
		return nil, err
	}
	response, err := t.Transport.RoundTrip(request)
	if refused, ok := errors.AsType[*refusal.Error](err); ok {
		// The dialer's wrapping would tell a stranger the address behind an internal name.
		return nil, refused
	}
	if err != nil {
		return nil, err
	}
	response.Body = &boundedBody{ReadCloser: response.Body, limit: t.limit}
	return response, nil
}

// boundedBody fails past the limit, so that a cut response is never taken for a whole one.
// It counts bytes after decompression.
type boundedBody struct {
	io.ReadCloser
	read, limit int
}

func (b *boundedBody) Read(into []byte) (n int, err error) {
	if b.read <= b.limit {
		n, err = b.ReadCloser.Read(into[:min(len(into), b.limit+1-b.read)])
		b.read += n
	}
	if b.read > b.limit {
		return max(n-1, 0), refusal.New(refusal.TooLarge, "That URL answered with more than %d KiB.", b.limit>>10).
			Then("Make its answer smaller.")
	}
	return n, err
}
