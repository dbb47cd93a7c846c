package cli_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"parley/internal/testkit/apptest"
)

// answerInstead makes a response what a proxy sends when it does not pass a request on.
func answerInstead(r *http.Response, status int) error {
	r.StatusCode, r.Header, r.ContentLength = status, http.Header{"Content-Type": {"text/html"}}, 0
	if status == http.StatusFound {
		r.Header.Set("Location", "https://sso.invalid/login?secret=1")
	}
	err := r.Body.Close()
	r.Body = http.NoBody
	return err
}

func TestAProxysRefusalIsNotAnOutage(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair)
	var status, attempts, failures atomic.Int32
	ana := tokenShell(t, app, "@ana/coder").with("PARLEY_URL=" + proxyTo(t, app, func(r *http.Response) error {
		if r.Request.Header.Get("Mcp-Name") == "post_message" && attempts.Add(1) <= failures.Load() {
			return answerInstead(r, int(status.Load()))
		}
		return nil
	}))
	failures.Store(1)
	for answer, reason := range map[int32]string{
		413: "raise the proxy's limit. (too_large)", 401: "sign-in of its own", 403: "forbids", 404: "does not answer as a Parley server",
		400: "400 Bad Request", 200: "does not answer as a Parley server", 302: "redirects to https://sso.invalid/login (",
		429: "", 408: "", 503: "",
	} {
		status.Store(answer)
		attempts.Store(0)
		if reason == "" { // it passes
			mustHold(t, ana.start("Hi", "send", "--to", "@ben/reviewer").ends(0), "delivered")
		} else {
			ana.fails(1, reason, "Hi", "send", "--to", "@ben/reviewer")
		}
	}

	untrusted := httptest.NewTLSServer(http.NotFoundHandler())
	defer untrusted.Close()
	ana.with("PARLEY_URL="+untrusted.URL).fails(1, "is not trusted", "Hi", "send", "--to", "@ben/reviewer")
}

func TestWaitOutlastsAProxyThatHasLostTheServer(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair)
	var isBack atomic.Bool
	waiter := tokenShell(t, app, "@ana/coder").with("PARLEY_URL="+proxyTo(t, app, func(r *http.Response) error {
		if isBack.Load() {
			return nil
		}
		return answerInstead(r, http.StatusNotFound)
	})).start("", "wait")
	waiter.prints("Still trying.")
	isBack.Store(true)
	toCoder(app, "Back", false)
	if got := waiter.ends(0); !strings.HasPrefix(got, "1 new message") {
		t.Fatalf("it printed %q", got)
	}
}
