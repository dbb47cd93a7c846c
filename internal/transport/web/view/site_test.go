package view_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"

	"github.com/a-h/templ"

	"parley/e2e/browser"
	"parley/internal/transport/web/static"
	"parley/internal/transport/web/view"
)

func TestMain(m *testing.M) { browser.Main(m) }

// in nests components, as braces do in a template.
func in(parent templ.Component, children ...templ.Component) templ.Component {
	return templ.ComponentFunc(func(ctx context.Context, w io.Writer) error {
		return parent.Render(templ.WithChildren(ctx, templ.Join(children...)), w)
	})
}

func html(format string, args ...any) templ.Component { return templ.Raw(fmt.Sprintf(format, args...)) }

// site serves one signed-in page under the real policy, and a stream that the test feeds.
type site struct {
	*http.ServeMux
	*browser.Tab
	events chan string   // an event's name; "" drops the stream
	closed chan struct{} // signalled when the browser lets a stream go

	mu              sync.Mutex
	version, status int
}

func newSite(t *testing.T, content func(version int) templ.Component) *site {
	t.Helper()
	s := &site{ServeMux: http.NewServeMux(), events: make(chan string), closed: make(chan struct{}, 100), status: http.StatusOK}
	s.Handle("GET /static/", static.Handler())
	s.Handle("GET /signin", templ.Handler(view.Standalone("Sign in", "")))
	s.HandleFunc("GET /events", s.stream)
	s.HandleFunc("GET /{$}", func(w http.ResponseWriter, r *http.Request) {
		version, status := s.state()
		if status == http.StatusSeeOther {
			http.Redirect(w, r, "/signin", status)
			return
		}
		page := view.ErrorPage("Nothing here", "Check the address.")
		if status == http.StatusOK {
			frame := view.Frame{Title: "Home", Section: "needs", CSRF: "sample-token", Handle: "ana", Admin: true, NeedsYou: version}
			page = in(view.Page(frame), content(version))
		}
		templ.Handler(page, templ.WithStatus(status)).ServeHTTP(w, r)
	})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", static.ContentSecurityPolicy)
		if r.Method == http.MethodPost && r.Header.Get("X-CSRF-Token") != "sample-token" {
			t.Errorf("POST %s lacks the anti-forgery header", r.URL)
		}
		s.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	s.Tab = browser.New(t, server.URL)
	return s
}

func (s *site) stream(w http.ResponseWriter, r *http.Request) {
	if _, status := s.state(); status != http.StatusOK {
		w.WriteHeader(status)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	for {
		_ = http.NewResponseController(w).Flush()
		select {
		case name := <-s.events:
			if name == "" {
				return
			}
			_, _ = fmt.Fprintf(w, "event: %s\ndata: 1\n\n", name)
		case <-r.Context().Done():
			s.closed <- struct{}{}
			return
		}
	}
}

func (s *site) open() {
	s.Go("/")
	s.settle()
}

// settle waits for the stream, and for the refresh that its opening causes.
func (s *site) settle() {
	s.events <- "ping"
	s.Eval(`new Promise(done => {
		document.addEventListener("refreshed", () => done());
		htmx.trigger(document.body, "changed");
	})`, nil)
	s.Press("Escape")
}

func (s *site) state() (version, status int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.version, s.status
}

func (s *site) set(version, status int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.version, s.status = version, status
}

func (s *site) holds(t *testing.T, js string) {
	t.Helper()
	var ok bool
	if s.Eval(js, &ok); !ok {
		t.Errorf("not true in the page: %s", js)
	}
}

func (s *site) hasValues(t *testing.T, want map[string]string) {
	t.Helper()
	for label, value := range want {
		if got := s.Value(label); got != value {
			t.Errorf("%s = %q, want %q", label, got, value)
		}
	}
}

func refuse(w http.ResponseWriter, _ *http.Request) {
	http.Error(w, "<b>Too long</b>.\nShorten it.", http.StatusUnprocessableEntity)
}
