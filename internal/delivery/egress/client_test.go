package egress

import (
	"compress/gzip"
	"crypto/tls"
	"crypto/x509"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strconv"
	"strings"
	"testing"

	"parley/internal/refusal"
)

var loopback = []netip.Prefix{netip.MustParsePrefix("127.0.0.0/8")}

func serve(t *testing.T, config *tls.Config, handler http.HandlerFunc) (*httptest.Server, Options) {
	t.Helper()
	server := httptest.NewUnstartedServer(handler)
	server.TLS, server.Config.ErrorLog = config, log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	roots := x509.NewCertPool()
	roots.AddCert(server.Certificate())
	return server, Options{Allow: loopback, RootCAs: roots}
}

func get(client *http.Client, url string) ([]byte, error) {
	response, err := client.Get(url)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	return io.ReadAll(response.Body)
}

func mustNotBeCalled(t *testing.T) http.HandlerFunc {
	return func(http.ResponseWriter, *http.Request) { t.Error("the request was sent") }
}

func TestResponsesAreBoundedAfterDecompression(t *testing.T) {
	server, options := serve(t, nil, func(w http.ResponseWriter, r *http.Request) {
		size, _ := strconv.Atoi(r.URL.RawQuery)
		w.Header().Set("Content-Encoding", "gzip")
		packed := gzip.NewWriter(w)
		_, _ = packed.Write(make([]byte, size))
		_ = packed.Close()
	})
	client := New(options)
	if body, err := get(client, server.URL+"?"+strconv.Itoa(MaxResponse)); err != nil || len(body) != MaxResponse {
		t.Errorf("at the limit: %d bytes, %v", len(body), err)
	}
	if body, err := get(client, server.URL+"?"+strconv.Itoa(MaxResponse+1)); !refusal.Is(err, refusal.TooLarge) || len(body) > MaxResponse {
		t.Errorf("past the limit: %d bytes, %v", len(body), err)
	}
}

func TestRedirectsAreRefused(t *testing.T) {
	target, _ := serve(t, nil, mustNotBeCalled(t))
	server, options := serve(t, nil, http.RedirectHandler(target.URL, http.StatusTemporaryRedirect).ServeHTTP)
	if _, err := get(New(options), server.URL); !refusal.Is(err, refusal.Invalid) {
		t.Errorf("got %v", err)
	}
}

func TestPlainHTTPIsRefused(t *testing.T) {
	server := httptest.NewServer(mustNotBeCalled(t))
	defer server.Close()
	if _, err := get(New(Options{Allow: loopback}), server.URL); !refusal.Is(err, refusal.Invalid) {
		t.Errorf("got %v", err)
	}
}

func TestOldTLSAndUnknownCertificatesAreRefused(t *testing.T) {
	old, options := serve(t, &tls.Config{MinVersion: tls.VersionTLS10, MaxVersion: tls.VersionTLS11}, mustNotBeCalled(t))
	if _, err := get(New(options), old.URL); err == nil || !strings.Contains(err.Error(), "protocol version") {
		t.Errorf("TLS 1.1: %v", err)
	}
	unknown, _ := serve(t, nil, mustNotBeCalled(t))
	if _, err := get(New(Options{Allow: loopback}), unknown.URL); err == nil || !strings.Contains(err.Error(), "certificate") {
		t.Errorf("unknown authority: %v", err)
	}
}

func TestTheDialerIsGuardedToo(t *testing.T) {
	server, options := serve(t, nil, mustNotBeCalled(t))
	client := New(Options{RootCAs: options.RootCAs})
	guarded := client.Transport.(*transport)
	// The URL passes, as a name that resolves to this test's server would.
	guarded.guard = newGuard(options)
	if _, err := get(client, server.URL); !refusal.Is(err, refusal.Invalid) || strings.Contains(err.Error(), "dial tcp") {
		t.Errorf("got %v", err)
	}
	if guarded.Proxy != nil || client.Timeout == 0 {
		t.Error("the client must have a time-out and no proxy")
	}
}
