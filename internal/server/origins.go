package server

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// clientOrigins is --client-origins as browsers write them.
func (s Settings) clientOrigins() (origins []string, err error) {
	for _, typed := range s.ClientOrigins {
		origin, err := url.Parse(strings.ToLower(strings.TrimSpace(typed)))
		if err != nil || origin.Scheme == "" || origin.Host == "" || strings.Trim(origin.Path, "/") != "" {
			return nil, fmt.Errorf("--client-origins takes schemes and hosts, such as https://app.example.com, and not %q", typed)
		}
		origins = append(origins, origin.Scheme+"://"+origin.Host)
	}
	return origins, nil
}

// openTo lets pages from the operator's origins use an agents' endpoint, which refuses all other pages.
func openTo(origins []string, endpoint http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		origin := r.Header.Get("Origin")
		if !slices.Contains(origins, origin) {
			endpoint.ServeHTTP(w, r)
			return
		}
		header := w.Header()
		header.Set("Access-Control-Allow-Origin", origin)
		header.Set("Access-Control-Expose-Headers", "WWW-Authenticate, Retry-After, Content-Range, Content-Disposition")
		header.Add("Vary", "Origin")
		if r.Method == http.MethodOptions {
			header.Set("Access-Control-Allow-Methods", "GET, POST, PUT, DELETE")
			header.Set("Access-Control-Allow-Headers", "Authorization, *")
			header.Set("Access-Control-Max-Age", "7200")
			w.WriteHeader(http.StatusNoContent)
			return
		}
		// Without these, the endpoint takes the request for a program's.
		r = r.Clone(r.Context())
		r.Header.Del("Origin")
		r.Header.Del("Sec-Fetch-Site")
		endpoint.ServeHTTP(w, r)
	}
}
