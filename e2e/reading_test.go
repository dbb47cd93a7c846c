package e2e_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	"parley/e2e/browser"
	"parley/internal/core/message"
	"parley/internal/testkit/apptest"
)

// talkThrough is talkAs behind a proxy, in which a test can hold a request up. through passes it on.
func talkThrough(t *testing.T, app *apptest.App, person string, proxy func(w http.ResponseWriter, r *http.Request, through http.Handler)) *browser.Tab {
	t.Helper()
	target, err := url.Parse(app.Address)
	apptest.Must(t, err)
	through := &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(target)
			r.Out.Header.Del("Origin")
		},
		ErrorHandler: func(http.ResponseWriter, *http.Request, error) {}, // the page has been left
		Transport:    &http.Transport{DisableKeepAlives: true},
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { proxy(w, r, through) }))
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	tab := browser.New(t, server.URL)
	tab.SetCookie(app.Site.CookieName(), app.Cookie(person))
	return tab
}

// expect fails the test, and goes on, unless a JavaScript expression is true now.
func expect(t *testing.T, tab *browser.Tab, what, expression string) {
	t.Helper()
	var holds bool
	if tab.Eval("Boolean("+expression+")", &holds); !holds {
		t.Errorf("not true: %s", what)
	}
}

func isOnScreen(sent message.Receipt) string {
	return fmt.Sprintf(`((top) => top >= 0 && top < innerHeight - 150)(document.getElementById("message-%s")?.getBoundingClientRect().top)`, sent.ID)
}

func TestOnlyWhatWasShownIsRead(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair)
	pictures := make(chan struct{})
	ana := talkThrough(t, app, "@ana", func(w http.ResponseWriter, r *http.Request, through http.Handler) {
		if strings.HasPrefix(r.URL.Path, "/attachments/") {
			select {
			case <-pictures:
			case <-r.Context().Done():
			}
		}
		through.ServeHTTP(w, r)
	})
	first := app.Send("@ben", message.Draft{To: []string{"@ana"}, Subject: "Import", Body: "line 0."})
	say := func(count int, draft message.Draft) (sent []message.Receipt) {
		for draft.Thread = first.Thread; len(sent) < count; {
			sent = append(sent, app.Send("@ben", draft))
		}
		return sent
	}
	unread := func() int { return app.Count("copies WHERE unread") }
	readsAFewOf := func(count int, what string) {
		t.Helper()
		apptest.Until(t, "what is on screen is read", func() bool { return unread() < count })
		if read := count - unread(); read > 12 {
			t.Errorf("%s: %d of %d messages count as read, which is more than fit on the screen", what, read, count)
		}
	}
	path := "/threads/" + first.Thread.String()
	catchUp := func() {
		ana.Eval(`document.getElementById("mark-read")?.click()`, nil)
		apptest.Until(t, "all is read", func() bool { return unread() == 0 })
		ana.Go(path)
	}

	say(149, message.Draft{Body: "a line."})
	ana.Go(path)
	expect(t, ana, "a thread opens at its first unread message", isOnScreen(first))
	readsAFewOf(150, "opening")
	before := unread()
	ana.Click("Jump to latest")
	readsAFewOf(before, "jumping to the end")
	catchUp()

	// More arrive than one window holds.
	hide := `Object.defineProperty(document, "hidden", { value: %t, configurable: true }), document.dispatchEvent(new Event("visibilitychange"))`
	ana.Eval(fmt.Sprintf(hide, true), nil)
	news := say(50, message.Draft{Body: "while away."})
	ana.Eval(fmt.Sprintf(hide, false), nil)
	ana.See("while away.")
	expect(t, ana, "a tab comes back at the first new message", isOnScreen(news[0]))
	readsAFewOf(50, "coming back")
	ana.Shots("thread-new")
	catchUp()

	ana.Go("/threads")
	charts := say(12, message.Draft{Body: "![chart](chart.png)", Uploads: []message.Upload{{Name: "chart.png", Data: blankPNG(t)}}})
	ana.Go("/messages/" + charts[6].ID.String())
	const height = `document.getElementById("messages").offsetHeight`
	var reserved int
	ana.Eval(height, &reserved)
	close(pictures)
	pageHolds(t, ana, fmt.Sprintf(`document.querySelector("#message-%s img").naturalWidth`, charts[6].ID))
	expect(t, ana, "pictures move nothing as they load", fmt.Sprint(height, "===", reserved, "&&", isOnScreen(charts[6])))
	expect(t, ana, "a picture opens when clicked", `document.querySelector(".message-body a[href^='/attachments/'] > img")`)
	apptest.Until(t, "the hit is read", func() bool { return unread() < 12 })
	if unread() < 10 || app.Count("copies WHERE unread AND message_id = $1", charts[5].ID) != 1 {
		t.Errorf("only %d of 12 pictures are unread, or the one above the hit is not", unread())
	}
}
