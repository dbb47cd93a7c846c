// Package outbox_test covers what goes out through the outbox: webhooks, Web Push and email.
package outbox_test

import (
	"crypto/x509"
	"net/http/httptest"
	"net/netip"
	"testing"
	"time"

	"parley/internal/server"
	"parley/internal/testkit/apptest"
	"parley/internal/testkit/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

type object = map[string]any

type world struct {
	*apptest.App
	t *testing.T
}

// trusting lets a server call a mock on loopback.
func trusting(mock *httptest.Server) apptest.Option {
	return func(s *server.Settings) {
		s.AllowNetworks = []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")}
		s.OutboundRoots = x509.NewCertPool()
		s.OutboundRoots.AddCert(mock.Certificate())
	}
}

func want[T comparable](t *testing.T, what string, got, wanted T) {
	t.Helper()
	if got != wanted {
		t.Errorf("%s: got %v, want %v", what, got, wanted)
	}
}

func next[T any](t *testing.T, heard <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-heard:
	case <-time.After(apptest.Patience):
		t.Fatal("nothing came")
	}
	return value
}

func (w world) untilSent(kind string) {
	w.t.Helper()
	apptest.Until(w.t, "the outbox has no "+kind, func() bool { return w.Count("outbox WHERE kind = $1", kind) == 0 })
}

func (w world) decide(person, call string, args ...any) {
	w.t.Helper()
	apptest.Must(w.t, w.As(person).DB.Call(w.t.Context(), nil, call, args...))
}
