package server

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"parley/internal/api"
	"parley/internal/api/service"
	"parley/internal/delivery/egress"
	"parley/internal/transport/a2a"
	"parley/internal/transport/federation"
	"parley/internal/transport/mcp"
	"parley/internal/transport/rest"
)

func (s *Server) handler() http.Handler {
	transports := http.NewServeMux()
	operations := &service.Service{Relay: s.Relay, Sessions: s.Sessions}
	tools := openTo(s.origins, mcp.New(s.Gate, operations, s.Webhooks, s.URL, Version()))
	transports.Handle("/mcp", tools)
	transports.Handle("/mcp/{$}", tools)
	transports.Handle(api.Prefix+"/", openTo(s.origins, (&rest.Transport{
		Gate: s.Gate, Service: operations, Hub: s.Hub, URL: s.URL, Version: Version(), Heartbeat: api.Heartbeat,
	}).Handler()))
	transports.Handle("/a2a/", openTo(s.origins, (&a2a.Transport{
		Gate: s.Gate, Relay: s.Relay, Sessions: s.Sessions, Hub: s.Hub, URL: s.URL,
		Egress: s.settings.egress(), Version: Version(), Wait: s.settings.TaskWait,
	}).Handler()))
	s.Site.OAuth.Mount(transports)
	federation.Mount(transports, s.exchange, s.Gate.Limits)
	transports.Handle("/", s.Site.Handler())

	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.setSafetyHeaders(w.Header())
		switch {
		// Probes address a node and not the service, so they come before the check of Host.
		case r.URL.Path == "/healthz":
			healthy(w, r)
		case r.URL.Path == "/readyz":
			s.ready(w, r)
		case !s.isOwnHost(r.Host):
			http.Error(w, "This server's address is "+s.URL.String()+". Its operator can change that with --url.", http.StatusForbidden)
		default:
			transports.ServeHTTP(w, r)
		}
	})
}

// isOwnHost stops a page elsewhere from reaching this server under its own name, by DNS rebinding.
func (s *Server) isOwnHost(host string) bool {
	name := (&url.URL{Host: host}).Hostname()
	return strings.EqualFold(name, s.URL.Hostname()) || egress.IsLoopback(name)
}

func (s *Server) setSafetyHeaders(header http.Header) {
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Referrer-Policy", "same-origin")
	if s.URL.Scheme == "https" {
		header.Set("Strict-Transport-Security", "max-age=31536000")
	}
}

func healthy(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") }

func (s *Server) ready(w http.ResponseWriter, r *http.Request) {
	if s.stopping.Load() {
		http.Error(w, "this node is stopping", http.StatusServiceUnavailable)
		return
	}
	// A ping that only waits may be queued behind blocked queries, as it would be on every node at
	// once. Reachable has a connection of its own, and notices a host that is silent.
	ctx, cancel := context.WithTimeout(r.Context(), 500*time.Millisecond)
	defer cancel()
	if !s.DB.Reachable() || s.DB.Ping(ctx) != nil && ctx.Err() == nil {
		http.Error(w, "the database does not answer", http.StatusServiceUnavailable)
		return
	}
	fmt.Fprintln(w, "ok")
}
