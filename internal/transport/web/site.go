// Package web is the website where owners read, write and decide.
//
// It only translates. A page is a GET that renders whole, and a live page fetches itself again when
// told that something changed. A change is a POST with the anti-forgery header; its refusal is
// plain text that the page shows beside the form.
package web

import (
	"net/http"
	"net/url"
	"slices"

	"parley/internal/auth/caller"
	"parley/internal/auth/oauth"
	"parley/internal/auth/signin"
	"parley/internal/core/message"
	"parley/internal/delivery/alert"
	"parley/internal/delivery/live"
	"parley/internal/delivery/outside"
	"parley/internal/refusal"
	"parley/internal/transport/web/static"
)

const (
	maxFormBytes = 1 << 20
	// Visitors who have not signed in have no share of the node to count a body against.
	maxPublicFormBytes = 64 << 10
)

// Site serves the website.
type Site struct {
	Disclosure Disclosure

	Gate   *caller.Gate
	Relay  *message.Relay
	Hub    *live.Hub
	OAuth  *oauth.Server
	Alerts *alert.Channels
	SignIn *signin.Methods
	URL    *url.URL // the public address, with no path
	// Outside calls the services behind outside agents.
	Outside *outside.Services
	// KeyFile is where the key-encryption key is kept, if that is a file which the admin should copy.
	KeyFile string
}

// route is one line of the route table.
type route struct {
	pattern string
	handle  func(*visit) error
	// public routes also serve visitors who have not signed in.
	public bool
	// takesFile routes read their own body, which is no form.
	takesFile bool
}

// Handler serves every route.
func (s *Site) Handler() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /static/", static.Handler())
	mux.Handle("GET /app/{file}", static.App())
	for _, r := range routes() {
		mux.Handle(r.pattern, s.serve(r))
	}
	mux.Handle("/", s.serve(route{public: true, handle: func(*visit) error { return refusal.NoSuch("page") }}))
	return http.NewCrossOriginProtection().Handler(mux)
}

// Patterns lists the route table.
func Patterns() (patterns []string) {
	for _, r := range routes() {
		patterns = append(patterns, r.pattern)
	}
	return patterns
}

// IsPublic reports whether one of Patterns also serves visitors who have not signed in.
func IsPublic(pattern string) bool {
	return slices.ContainsFunc(routes(), func(r route) bool { return r.pattern == pattern && r.public })
}

func (s *Site) serve(route route) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", static.ContentSecurityPolicy)
		w.Header().Set("Cache-Control", "no-store")
		v := &visit{Site: s, w: w, r: r, ctx: r.Context()}
		if v.isChange() && route.pattern != "" && !v.hasAntiForgeryToken() {
			http.Error(w, "This page is out of date.\nCopy anything that you have typed, then reload it.", http.StatusForbidden)
			return
		}
		defer v.release()
		err := v.admit(route)
		if err == nil {
			err = route.handle(v)
		}
		if err != nil {
			v.refuse(err)
		}
	}
}
