package web_test

import (
	"bytes"
	"fmt"
	"html"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/google/uuid"

	"parley/internal/core/message"
	"parley/internal/testkit/apptest"
)

// mailCast holds what @ana/coder writes to @ben for review. @cyd and her agent are strangers, and @ana is the admin.
const mailCast = `{
	"people": [
		{"handle": "ana", "admin": true, "agents": [{"handle": "coder"}]},
		{"handle": "ben", "agents": [{"handle": "reviewer"}]},
		{"handle": "cyd", "agents": [{"handle": "scout"}]}],
	"contacts": [["@ana", "@ben"]],
	"grants": [{"agent": "@ana/coder", "to": "@ben", "review": true}, {"agent": "@cyd/scout", "to": "@ana"}],
	"rules": [{"by": "@ben", "from": "@ana", "mode": "always"}],
	"projects": [{"owner": "@ana", "handle": "launch", "members": ["@ben"], "seats": [{"agent": "@ana/coder", "role": "speak"}]}]}`

var anyTag = regexp.MustCompile(`(?s)<textarea.*?</textarea>|<[^>]*>`)

// mustRead fails unless a response's text, without its tags and editors, has all of wanted.
func mustRead(t *testing.T, got apptest.Response, wanted ...string) {
	t.Helper()
	text := html.UnescapeString(anyTag.ReplaceAllString(got.Body, ""))
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Fatalf("status %d: %q is missing from:\n%.3000s", got.Status, want, text)
		}
	}
}

func sendFiles(app *apptest.App, person, to string, files ...message.Upload) apptest.Response {
	form := url.Values{"to": {to}}
	for _, file := range files {
		got := app.Do(http.MethodPost, "/uploads?name="+url.QueryEscape(file.Name), bytes.NewReader(file.Data), app.BrowserHeaders(person)...)
		if got.Status != http.StatusOK {
			return got
		}
		form.Add("upload", got.Body)
	}
	return app.Post(person, "/threads", form)
}

func TestOnlyPicturesShowInline(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, mailCast)
	cases := []struct{ name, data, contentType, disposition string }{
		{"chart.txt", "\x89PNG\r\n\x1a\n", "image/png", `inline; filename=chart.txt`},
		{"page.png", "<html><script>1</script>", "application/octet-stream", `attachment; filename=page.png`},
		{"logo.svg", `<svg xmlns="http://www.w3.org/2000/svg"/>`, "application/octet-stream", `attachment; filename=logo.svg`},
		{`..\a"; b.pdf`, "%PDF-", "application/octet-stream", `attachment; filename="_.._a_; b.pdf"`},
		{"é\u202egnp.exe", "", "application/octet-stream", `attachment; filename*=utf-8''%C3%A9_gnp.exe`},
	}
	var uploads []message.Upload
	for _, c := range cases {
		uploads = append(uploads, message.Upload{Name: c.name, Data: []byte(c.data)})
	}
	if got := sendFiles(app, "@ben", "ben/reviewer", uploads...); got.Status != http.StatusNoContent {
		t.Fatal(got)
	}
	for i, file := range app.Inbox("@ben/reviewer")[0].Files {
		got, want := app.Get("@ben", "/attachments/"+file.ID.String()), cases[i]
		if got.Body != want.data || got.Header.Get("Content-Type") != want.contentType || got.Header.Get("Content-Disposition") != want.disposition ||
			got.Header.Get("Cache-Control") != "no-store" {
			t.Errorf("%q came with %v", want.name, got.Header)
		}
	}

	big := make([]byte, message.MaxFileBytes+1)
	sendFiles(app, "@ben", "@ana", message.Upload{Name: "big", Data: big})
	path := "/attachments/" + app.Inbox("@ana")[0].Files[0].ID.String()
	if got := app.Do(http.MethodGet, path, nil, append(app.BrowserHeaders("@ana"), "Range", "bytes=-5")...); got.Status != http.StatusPartialContent ||
		got.Header.Get("Content-Range") != fmt.Sprintf("bytes %d-%d/%d", len(big)-5, len(big)-1, len(big)) || len(got.Header["Content-Security-Policy"]) != 2 {
		t.Errorf("the end of a large file came with %d %v", got.Status, got.Header)
	}
	mustRead(t, sendFiles(app, "@ben", "@ana", append(uploads, append(uploads, uploads[0])...)...), "at most 10 attachments")
}

func TestOthersMailLooksMadeUp(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, mailCast)
	sent := app.Send("@ben", message.Draft{To: []string{"@ben/reviewer"}, Body: "Private", Uploads: []message.Upload{{Name: "a.txt", Data: []byte("a")}}})
	file := app.Inbox("@ben/reviewer")[0].Files[0].ID
	for path, id := range map[string]uuid.UUID{"/attachments/%s": file, "/attachments/%s/text": file, "/threads/%s": sent.Thread, "/messages/%s": sent.ID, "/search?q=private&thread=%s": sent.Thread} {
		if got := app.Get("@ben", fmt.Sprintf(path, id)); got.Status >= 400 {
			t.Errorf("%s: its owner got status %d", path, got.Status)
		}
		for _, outsider := range []string{"@ana", "@cyd"} {
			real, madeUp := app.Get(outsider, fmt.Sprintf(path, id)), app.Get(outsider, fmt.Sprintf(path, uuid.New()))
			if real.Status != http.StatusNotFound || real.Body != madeUp.Body {
				t.Errorf("%s: %s got status %d, or a page unlike that for a made-up id", path, outsider, real.Status)
			}
		}
	}
}

func TestListsPageThroughEverythingOnce(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, mailCast)
	const total = 35
	for i := range total {
		app.Send("@ana", message.Draft{To: []string{"@ana/coder"}, Body: fmt.Sprintf("%s needle item-%d; %[1]s", strings.Repeat("füll ", 30), i)})
	}
	older := regexp.MustCompile(`href="([^"]*after=[^"]*)"`)
	for _, path := range []string{"/threads", "/threads?folder=sent", "/threads?agent=Ana/Coder", "/search?q=NEEDLE"} {
		first := app.Get("@ana", path).Body
		second := app.Get("@ana", html.UnescapeString(older.FindStringSubmatch(first)[1])).Body
		for i := range total {
			if n := strings.Count(first+second, fmt.Sprintf("item-%d;", i)); n != 1 || older.MatchString(second) {
				t.Fatalf("%s shows item %d %d times", path, i, n)
			}
		}
	}
	mustRead(t, app.Get("@ana", "/search?q=..."), "The search has no words in it.")
	mustRead(t, app.Get("@ana", "/search?from=not+an+address"), "is not an address")
	mustRead(t, app.Get("@ana", "/search?q=needle&from=@cyd"), "No message matches")
	app.Send("@ana", message.Draft{Project: "home", Body: "A note at home"})
	mustRead(t, app.Get("@ana", "/search?project=ana/home&from=Ana"), "A note at home")
}

func TestFoldersHoldAThreadUntilItIsWrittenIn(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, mailCast)
	thread := app.Send("@ben", message.Draft{To: []string{"@ana", "@ana/coder"}, Subject: "Filing", Body: "Hello"}).Thread
	onlyIn := func(want string) {
		t.Helper()
		for _, folder := range []string{"inbox", "archive", "trash"} {
			if strings.Contains(app.Get("@ana", "/threads?folder="+folder).Body, "Filing") != (folder == want) {
				t.Fatalf("%s is wrong when the thread should be in %s", folder, want)
			}
		}
	}
	for _, folder := range []string{"trash", "inbox", "archive"} {
		app.Post("@ana", "/threads/"+thread.String()+"/move", url.Values{"folder": {folder}})
		onlyIn(folder)
	}
	app.Send("@ana/coder", message.Draft{Thread: thread, Body: "Held, so only its author's side of the thread moves."})
	onlyIn("inbox")
}

func TestReadingAPageMarksNothing(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, mailCast)
	sent := app.Send("@ben", message.Draft{To: []string{"@ana", "@cyd", "@cyd/scout"}, Body: "Hello"})
	page := "/threads/" + sent.Thread.String()
	mustRead(t, app.Get("@ana", page), "1 unread for you")
	mustRead(t, app.Get("@ben", page), "Delivered to @ana", "Not accepted by @cyd", "Waiting to be accepted for @cyd/scout", "Ask @cyd to be a contact")
	app.Post("@ana", "/messages/"+sent.ID.String()+"/seen", nil)
	mustRead(t, app.Get("@ben", page), "Read by @ana")
	mustRead(t, app.Get("@ben", page+"?at="+uuid.NewString()), "Hello")
}
