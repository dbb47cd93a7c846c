package server

import (
	"cmp"
	"log"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"parley/internal/api"
)

// retryAfter is the seconds that a client is asked to wait after 429 or 503.
const retryAfter = "2"

// passage is what the front keeps for one request, in one allocation.
type passage struct {
	request  http.Request
	response pacedResponse
	body     pacedBody
}

// front is what every request passes first. It bounds how many are open and how slow they may be,
// works out who sent them, and counts them.
func (s *Server) front(next http.Handler) http.HandlerFunc {
	return func(original http.ResponseWriter, arrived *http.Request) {
		began := time.Now()
		// net/http still needs its own request as it was.
		p := &passage{request: *arrived}
		p.response = pacedResponse{ResponseWriter: original, control: http.NewResponseController(original), stall: s.settings.StallTimeout}
		w, r := &p.response, &p.request
		if r.ContentLength != 0 {
			p.body = pacedBody{ReadCloser: r.Body, response: w}
			p.body.startStretch()
			r.Body = &p.body
		}

		defer s.open.Add(-1)
		switch open, isProbe := s.open.Add(1), r.URL.Path == "/healthz" || r.URL.Path == "/readyz"; {
		case isProbe:
			next.ServeHTTP(w, r)
		case open > s.settings.Load.MaxRequests:
			w.Header().Set("Connection", "close")
			http.Error(w, "The server has too many requests at once.\nTry again in a moment.", http.StatusServiceUnavailable)
		case !s.settings.unproxy(r):
			http.Error(w, "This server takes no plain HTTP. Its address is "+s.URL.String()+".", http.StatusForbidden)
		default:
			next.ServeHTTP(w, r)
		}
		w.startStretch() // for what net/http has buffered

		status, took := cmp.Or(w.status, http.StatusOK), time.Since(began)
		s.metrics.count(doorOf(r.URL.Path), status, took)
		if slog.Default().Enabled(r.Context(), slog.LevelDebug) {
			// The pattern stands in for the path, which can hold names, and the query, which can hold secrets.
			slog.DebugContext(r.Context(), "request", "route", r.Pattern, "status", status, "seconds", took.Seconds())
		}
	}
}

func doorOf(path string) string {
	switch {
	case path == "/mcp", path == "/mcp/":
		return "mcp"
	case strings.HasPrefix(path, api.Prefix+"/"):
		return "api"
	case strings.HasPrefix(path, "/a2a/"):
		return "a2a"
	case strings.HasPrefix(path, "/oauth/"), strings.HasPrefix(path, "/.well-known/oauth-"):
		return "oauth"
	case strings.HasPrefix(path, "/federation/"):
		return "federation"
	case path == "/healthz", path == "/readyz":
		return "probe"
	}
	return "web"
}

func (s *Server) httpServer(handler http.Handler) *http.Server {
	return &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: min(10*time.Second, s.settings.StallTimeout),
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    64 << 10,
		HTTP2:             &http.HTTP2Config{WriteByteTimeout: s.settings.StallTimeout},
		ConnState:         closeBeyond(2 * s.settings.Load.MaxRequests),
		ErrorLog:          log.New(httpLog{}, "", 0),
	}
}

// closeBeyond bounds connections, which take memory even when they carry no request.
func closeBeyond(limit int64) func(net.Conn, http.ConnState) {
	var open atomic.Int64
	return func(conn net.Conn, state http.ConnState) {
		switch state {
		case http.StateNew:
			if open.Add(1) > limit {
				_ = conn.Close() // net/http then reports it closed
			}
		case http.StateClosed, http.StateHijacked:
			open.Add(-1)
		}
	}
}

// httpLog gives net/http's complaints constant messages, so that repeats can be dropped.
type httpLog struct{}

func (httpLog) Write(line []byte) (int, error) {
	if text := strings.TrimSpace(string(line)); strings.Contains(text, "TLS handshake error") {
		slog.Debug("a TLS handshake failed", "detail", text)
	} else {
		slog.Warn("trouble serving HTTP", "detail", text)
	}
	return len(line), nil
}
