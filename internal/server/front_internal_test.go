package server

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"parley/internal/auth/caller"
	"parley/internal/overload"
)

// sink takes a response and its deadlines, and keeps neither.
type sink struct{ http.ResponseWriter }

func (sink) SetReadDeadline(time.Time) error  { return nil }
func (sink) SetWriteDeadline(time.Time) error { return nil }

// BenchmarkFront is what the front and the limits on bodies add to a send of 1 KiB.
func BenchmarkFront(b *testing.B) {
	settings := Settings{Load: overload.Settings{MaxRequests: 5, AccountWaiters: 1, LargeRequests: 1}}
	limits, err := overload.New(settings.Load)
	if err != nil {
		b.Fatal(err)
	}
	s := &Server{settings: settings, Gate: &caller.Gate{Limits: limits}}
	s.metrics = s.newMetrics()
	front := s.front(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, err := limits.Admit(r, 1, 1<<20)
		if err == nil {
			defer body.Release()
			_, err = body.JSON()
		}
		if err != nil {
			b.Fatal(err)
		}
	}))
	call := []byte(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"post_message","arguments":{"to":["@ben/reviewer"],"body":"` +
		strings.Repeat("word ", 205) + `"}}}`)
	body := bytes.NewReader(call)
	w, r := sink{}, httptest.NewRequest(http.MethodPost, "/mcp", body)
	for b.Loop() {
		_, _ = body.Seek(0, io.SeekStart)
		front(w, r)
	}
}
