package static

import (
	"embed"
	"net/http"
)

//go:embed app
var appFiles embed.FS

// App serves what makes the site an installable app: its manifest, icons and service worker.
// A browser remembers these addresses, so they carry no hash. Mount it at /app/.
func App() http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", ContentSecurityPolicy)
		w.Header().Set("Cache-Control", "max-age=3600")
		w.Header().Set("Service-Worker-Allowed", "/")
		http.FileServerFS(appFiles).ServeHTTP(w, r)
	})
}
