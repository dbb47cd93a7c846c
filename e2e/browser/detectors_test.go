package browser

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestMain(m *testing.M) { Main(m) }

// recorder stands in for a test that is meant to fail or skip.
type recorder struct {
	testing.TB
	said     []string
	cleanups []func()
}

func (r *recorder) Cleanup(f func())          { r.cleanups = append(r.cleanups, f) }
func (r *recorder) Errorf(f string, a ...any) { r.said = append(r.said, fmt.Sprintf(f, a...)) }
func (r *recorder) Fatalf(f string, a ...any) { r.Errorf("fatal: "+f, a...); runtime.Goexit() }
func (r *recorder) Skipf(f string, a ...any)  { r.Errorf("skip: "+f, a...); runtime.Goexit() }

func record(t *testing.T, test func(testing.TB)) string {
	r := &recorder{TB: t}
	done := make(chan struct{})
	go func() {
		defer close(done)
		test(r)
	}()
	<-done
	for _, cleanup := range slices.Backward(r.cleanups) {
		cleanup()
	}
	return strings.Join(r.said, "\n")
}

func servePage(t *testing.T, body string) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/" {
			w.WriteHeader(http.StatusConflict)
			return
		}
		_, _ = fmt.Fprintf(w, `<!doctype html><html lang="en"><title>Test</title><link rel="icon" href="data:,">%s`, body)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestDetectors(t *testing.T) {
	t.Parallel()
	requirePackages(t)
	requireChromium(t)
	expect := func(code int) func(*Tab) {
		return func(tab *Tab) {
			tab.ExpectStatus(code)
			tab.Eval(`fetch("/refused").then(r => r.text())`, nil)
		}
	}
	for _, c := range []struct {
		name, body, want string
		act              func(*Tab)
	}{
		{name: "clean page", body: `<p>Fine</p>`, act: (*Tab).Audit},
		{name: "console error", body: `<script>console.error("oh no")</script>`, want: `console error: "oh no"`},
		{name: "replaced request", body: `<script>console.error("htmx:afterRequest, [object]"); console.error("htmx:sendAbort, [object]")</script>`},
		{name: "failed request", body: `<script>console.error("htmx:sendError")</script>`, want: "htmx:sendError"},
		{name: "exception", body: `<script>throw new Error("boom")</script>`, want: "uncaught exception"},
		{name: "policy", body: `<meta http-equiv="Content-Security-Policy" content="style-src 'none'"><p style="color:red">Hi</p>`, want: "CSP violation"},
		{name: "other origin", body: `<img alt="" src="` + servePage(t, "") + `/">`, want: "request to another origin"},
		{name: "expected status", act: expect(http.StatusConflict)},
		{name: "other status", act: expect(http.StatusNotFound), want: "status of 409"},
		{name: "axe", body: `<button></button>`, act: (*Tab).Audit, want: "button-name"},
		{name: "overflow", body: `<p style="width:3000px">Wide</p>`, act: (*Tab).Audit, want: "horizontal overflow"},
		{name: "missing text", body: `<p>Only this</p><p hidden>Secret</p>`, want: "shows:\nOnly this", act: func(tab *Tab) {
			tab.patience = 200 * time.Millisecond
			tab.See("Secret")
		}},
		{name: "another row's button", body: `<section><li>Ana</li><li>Ben <button>Remove</button></li></section>`, want: "gave up", act: func(tab *Tab) {
			tab.patience = 200 * time.Millisecond
			tab.ClickIn("Ana", "Remove")
		}},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			url := servePage(t, c.body)
			got := record(t, func(t testing.TB) {
				tab := New(t, url)
				tab.Go("/")
				if c.act != nil {
					c.act(tab)
				}
			})
			if !strings.Contains(got, c.want) || (c.want == "" && got != "") {
				t.Errorf("the tab reported %q, want %q", got, c.want)
			}
		})
	}
}

func TestTabsShareNoCookies(t *testing.T) {
	t.Parallel()
	url := servePage(t, "")
	first, second := New(t, url), New(t, url)
	first.Go("/")
	first.Eval(`document.cookie = "who=ana"`, nil)
	second.Go("/")
	var cookies string
	if second.Eval("document.cookie", &cookies); cookies != "" {
		t.Errorf("the second tab has the cookies %q", cookies)
	}
}

func TestMissingProgramsSkipExceptInCI(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	for ci, want := range map[string]string{"": "skip: this test needs", "true": "fatal: this test needs"} {
		t.Setenv("CI", ci)
		for _, require := range []func(testing.TB){func(t testing.TB) { RequireNode(t) }, func(t testing.TB) { requireChromium(t) }} {
			if got := record(t, require); !strings.HasPrefix(got, want) {
				t.Errorf("with CI=%q: got %q, want %q", ci, got, want)
			}
		}
	}
}
