package web_test

import (
	"cmp"
	"io"
	"maps"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"parley/internal/auth/secret"
	"parley/internal/core/message"
	"parley/internal/testkit/apptest"
	"parley/internal/transport/web"
)

// These tests walk the route table, so a new route is covered without a line here.

var wildcard = regexp.MustCompile(`\{\w`)

// walk knows values that get a request past a route's first checks.
type walk struct {
	*apptest.App
	// inPath is keyed by the segment before a wildcard, or else by the wildcard's name.
	inPath, inForm map[string]string
}

func startWalk(t *testing.T) walk {
	app := apptest.Start(t, mailCast)
	sent := app.Send("@ben", message.Draft{To: []string{"@ana", "@ana/coder"}, Body: "Hello", Uploads: []message.Upload{{Name: "a.txt", Data: []byte("a")}}})
	held := app.Send("@ana/coder", message.Draft{Thread: sent.Thread, Body: "Held"})
	return walk{app,
		map[string]string{
			"threads": sent.Thread.String(), "messages": held.ID.String(), "attachments": app.Inbox("@ana")[0].Files[0].ID.String(),
			"agents": "coder", "seats": "coder", "owner": "ana", "{owner}": "launch", "handle": "ben", "person": "ben", "action": "rule",
		},
		map[string]string{"to": "@ben", "body": "Hello", "q": "hello", "agent": "@ana/coder", "person": "@ben", "answer": "once", "folder": "inbox", "role": "speak", "policy": "contacts"},
	}
}

// request fills a pattern's wildcards. The one at junkAt, counting from 0, gets junk.
func (w walk) request(pattern string, junkAt int, junk string) (method, path string) {
	method, path, _ = strings.Cut(strings.TrimSuffix(pattern, "{$}"), " ")
	segments, seen := strings.Split(path, "/"), 0
	filled := slices.Clone(segments)
	for i, segment := range segments {
		if !strings.HasPrefix(segment, "{") {
			continue
		}
		filled[i] = cmp.Or(w.inPath[segments[i-1]], w.inPath[strings.Trim(segment, "{.}")], "1")
		if seen == junkAt {
			filled[i] = url.PathEscape(junk)
		}
		seen++
	}
	return method, strings.Join(filled, "/")
}

func TestEveryChangeNeedsTheAntiForgeryHeader(t *testing.T) {
	t.Parallel()
	w := startWalk(t)
	cookie := w.Site.CookieName() + "=" + w.Cookie("@ana")
	for _, pattern := range web.Patterns() {
		method, path := w.request(pattern, -1, "")
		if method == http.MethodGet {
			continue
		}
		for _, token := range []string{"", web.AntiForgeryToken(w.Cookie("@ben"))} {
			if got := w.Do(method, path, nil, "Cookie", cookie, "X-CSRF-Token", token); got.Status != http.StatusForbidden {
				t.Errorf("%s with the token %q: status %d", pattern, token, got.Status)
			}
		}
	}
}

func TestEveryPrivateRouteNeedsSignIn(t *testing.T) {
	t.Parallel()
	w := startWalk(t)
	for _, pattern := range slices.DeleteFunc(web.Patterns(), web.IsPublic) {
		method, path := w.request(pattern, -1, "")
		// An agent's token is no sign-in, as a cookie or as a header.
		for _, cookie := range []string{secret.New(secret.Browser), w.Tokens["@ana/coder"]} {
			got := w.Do(method, path, nil, "Cookie", w.Site.CookieName()+"="+cookie, "X-CSRF-Token", web.AntiForgeryToken(cookie),
				"Authorization", "Bearer "+w.Tokens["@ana/coder"])
			if got.Status != http.StatusUnauthorized && !strings.HasPrefix(got.Header.Get("Location"), "/signin") {
				t.Errorf("%s: status %d", pattern, got.Status)
			}
		}
	}
}

var fieldRead = regexp.MustCompile(`(?:\bv\.\w+|Form\.(?:Get|Has))\("([a-z_]+)"|Form\["([a-z_]+)"\]`)

// fieldsOf names the fields that the file which lists a route reads. For a pattern that is not
// written out in one, it names those of every file.
func fieldsOf(t *testing.T, pattern string) []string {
	files, err := filepath.Glob("*.go")
	apptest.Must(t, err)
	own, all := map[string]bool{}, map[string]bool{}
	for _, file := range slices.DeleteFunc(files, func(name string) bool { return strings.HasSuffix(name, "_test.go") }) {
		source, err := os.ReadFile(file)
		apptest.Must(t, err)
		lists := strings.Contains(string(source), `"`+pattern+`"`)
		if lists {
			own["unknown"] = true
		}
		for _, read := range fieldRead.FindAllStringSubmatch(string(source), -1) {
			if all[read[1]+read[2]] = true; lists {
				own[read[1]+read[2]] = true
			}
		}
	}
	if len(own) == 0 {
		own = all
	}
	return slices.Sorted(maps.Keys(own))
}

func TestJunkIsNeverAServerError(t *testing.T) {
	t.Parallel()
	w := startWalk(t)
	junks := []string{"a\x00b", "\xff\xfe", "-1", "99999999999999999999", "'\"<%_\\{", strings.Repeat("é", 3000), " "}
	transport := &http.Transport{}
	t.Cleanup(transport.CloseIdleConnections)
	cookie := ""
	try := func(method, path string, form url.Values) {
		if cookie == "" {
			cookie = secret.New(secret.Browser)
			w.SQL(`SELECT add_credential((party_at('@ana')).id, $1, $2)`, secret.Proof(cookie), secret.Prefix(cookie))
		}
		address, body := w.Address+path, form.Encode()
		if method == http.MethodGet {
			address, body = address+"?"+body, ""
		}
		request, err := http.NewRequestWithContext(t.Context(), method, address, strings.NewReader(body))
		apptest.Must(t, err)
		request.Header = http.Header{
			"Cookie": {w.Site.CookieName() + "=" + cookie}, "X-Csrf-Token": {web.AntiForgeryToken(cookie)},
			"Content-Type": {"application/x-www-form-urlencoded"}, "Hx-Request": {"true"},
		}
		response, err := transport.RoundTrip(request)
		apptest.Must(t, err)
		defer response.Body.Close()
		if response.Header.Get("Content-Type") != "text/event-stream" {
			_, _ = io.Copy(io.Discard, response.Body)
		}
		if response.StatusCode >= 500 {
			t.Errorf("%s %.120s with %.300s: status %d", method, path, form.Encode(), response.StatusCode)
		}
		if response.StatusCode == http.StatusUnauthorized || len(response.Cookies()) > 0 {
			cookie = "" // the route signed out
		}
	}

	for _, pattern := range web.Patterns() {
		fields := fieldsOf(t, pattern)
		form := func(junk string, in ...string) url.Values {
			values := url.Values{}
			for _, name := range fields {
				if slices.Contains(in, name) {
					values.Set(name, junk)
				} else if good, ok := w.inForm[name]; ok {
					values.Set(name, good)
				}
			}
			return values
		}
		for i, junk := range junks {
			for at := range len(wildcard.FindAllString(pattern, -1)) {
				method, path := w.request(pattern, at, junk)
				try(method, path, form(""))
			}
			method, path := w.request(pattern, -1, "")
			try(method, path, form(junk, fields...))
			// One bad field among good ones gets furthest. Each is tried with the junk that databases refuse.
			for _, name := range fields {
				if i < 2 {
					try(method, path, form(junk, name))
				}
			}
		}
	}
}
