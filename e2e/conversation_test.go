package e2e_test

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"parley/e2e/browser"
	"parley/internal/core/file"
	"parley/internal/core/message"
	"parley/internal/testkit/apptest"
)

// talkAs opens a page as a person, without the cost of checking a password.
func talkAs(t *testing.T, app *apptest.App, person, path string) *browser.Tab {
	t.Helper()
	tab := browser.New(t, app.Address)
	tab.SetCookie(app.Site.CookieName(), app.Cookie(person))
	tab.Go(path)
	return tab
}

// pageHolds waits until a JavaScript expression is true.
func pageHolds(t *testing.T, tab *browser.Tab, expression string) {
	t.Helper()
	apptest.Until(t, expression, func() (holds bool) {
		tab.Eval("Boolean("+expression+")", &holds)
		return holds
	})
}

func blankPNG(t *testing.T) []byte {
	var picture bytes.Buffer
	apptest.Must(t, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 320, 180))))
	return picture.Bytes()
}

func TestTwoPeopleTalk(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair)
	ana, ben := talkAs(t, app, "@ana", "/threads"), talkAs(t, app, "@ben", "/threads")
	ben.See("No conversations yet")

	ana.Press("c")
	ana.Fill("To", "@cyd")
	ana.Fill("Message", "Hello")
	ana.ExpectStatus(http.StatusUnprocessableEntity)
	ana.Click("Send")
	ana.See("No recipient is accepting this message.")
	ana.Click("Send @cyd a contact request")
	ana.See("Contact request sent.")
	if app.Count("contact_requests") != 1 || ana.Value("Message") != "Hello" {
		t.Fatal("a refusal should keep the text, and its offer should send a contact request")
	}

	ana.Fill("To", "ben, REV")
	ana.See("AI agent for @ben")
	ana.Shots("compose")
	ana.Press("ArrowDown")
	ana.Press("Tab")
	if got := ana.Value("To"); got != "ben, @ben/reviewer, " {
		t.Fatalf("completion gave %q", got)
	}
	ana.Fill("Subject", "Launch plan")
	ana.Fill("Message", "Is the **résumé** import ready?")
	ana.Press("Control+Enter")
	ana.See("Delivered to @ben and @ben/reviewer")
	thread := app.Inbox("@ben/reviewer")[0].Thread
	app.Send("@ben/reviewer", message.Draft{Thread: thread, Body: "Nearly:\n\n| Step | Rows |\n|---|--:|\n| parse | 1200 |\n\n```sql\nSELECT count(*) FROM orders;\n```"})
	ana.See("AI agent for @ben session 1")

	ben.See("2 unread")
	ben.Shots("threads")
	ben.Press("j")
	ben.Press("Enter")
	ana.See("Read by @ben")
	ben.ClickIn("import ready?", "Reply to @ana")
	ben.See("Replying to @ana")

	folder := t.TempDir()
	for name, data := range map[string][]byte{"chart.png": blankPNG(t), "wrong.txt": []byte("no"), "huge.bin": nil} {
		apptest.Must(t, os.WriteFile(filepath.Join(folder, name), data, 0o600))
	}
	apptest.Must(t, os.Truncate(filepath.Join(folder, "huge.bin"), file.MaxBytes+1))
	ben.Upload("[name=files]", filepath.Join(folder, "chart.png"), filepath.Join(folder, "wrong.txt"), filepath.Join(folder, "huge.bin"))
	ben.See("huge.bin is larger than the limit of 512 MiB.")
	ben.Click("Remove wrong.txt")
	ben.Eval(`{
		const carrying = (name) => { const data = new DataTransfer(); data.items.add(new File(["text"], name)); return data; };
		const box = document.querySelector("textarea");
		box.dispatchEvent(new ClipboardEvent("paste", { clipboardData: carrying("pasted.log"), bubbles: true, cancelable: true }));
		box.dispatchEvent(new DragEvent("drop", { dataTransfer: carrying("dropped.diff"), bubbles: true, cancelable: true }));
	}`, nil)
	ben.Fill("Message", "Yes, see the chart.")
	ben.Check("No reply needed", true)
	ben.Shots("reply")
	ben.Click("Send")
	ana.See("dropped.diff")
	pageHolds(t, ana, `document.querySelector(".picture img").naturalWidth === 320`)
	ana.Shots("thread")
	inbox := app.Inbox("@ben/reviewer")
	if reply := inbox[1]; reply.ReplyTo != inbox[0].ID || !reply.NoReply || len(reply.Files) != 3 {
		t.Fatalf("the reply lost its target, switch or files: %+v", reply)
	}
	if ben.Value("Message") != "" || ben.Value("No reply needed") != "false" || ben.Text(".composer .chosen") != "" {
		t.Fatal("the composer was not cleared")
	}

	ben.Click("Archive")
	ben.See("No conversations yet")
	ben.Click("Archive")
	ben.See("Launch plan")
	ben.NotSee("unread")

	ana.Press("Escape")
	ana.Press("/")
	ana.Fill("Words to find", "RESUME")
	ana.Press("Enter")
	if got := ana.Text("mark"); got != "résumé" {
		t.Fatalf("search highlighted %q", got)
	}
	ana.Fill("From", "@nobody")
	ana.Press("Enter")
	ana.See("No message matches")
	ana.Fill("From", "")
	ana.Press("Enter")
	ana.See("résumé")
	ana.Shots("search")
	ana.Click("Launch plan")
	ana.See("Yes, see the chart.")
	ana.Press("u")
	ana.Select("Show conversations of", "@ana/coder")
	ana.See("No conversations yet")
}

func TestFailedSendKeepsItsTextAndIsNotDoubled(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair)
	thread := app.Send("@ben", message.Draft{To: []string{"@ana"}, Body: "Hello"}).Thread
	ana := talkAs(t, app, "@ana", "/threads/"+thread.String())
	stored := func(want int) {
		t.Helper()
		if got := app.Count("messages WHERE author = '@ana'"); got != want {
			t.Fatalf("%d messages are stored, want %d", got, want)
		}
	}
	// The server gets the form, and the composer never hears back.
	sendUnheard := func() {
		ana.Eval(`{
			const form = document.querySelector("[data-composer]");
			fetch(form.action, { method: "POST", body: new URLSearchParams(new FormData(form)), headers: { "X-CSRF-Token": document.querySelector("[name=csrf-token]").content } }).then(() => null);
		}`, nil)
	}

	ana.Fill("Message", "First")
	ana.Offline(true)
	ana.Click("Send")
	ana.See("Parley could not be reached.")
	ana.Offline(false)
	sendUnheard()
	stored(1)
	pageHolds(t, ana, `document.querySelector("textarea").value === ""`)
	ana.NotSee("Parley could not be reached.")
	stored(1)

	ana.Fill("Message", "Second")
	sendUnheard()
	ana.Fill("Message", "Second, corrected")
	ana.ExpectStatus(http.StatusUnprocessableEntity)
	ana.Click("Send")
	ana.See("Your message was sent after all")
	stored(2)
	ana.Click("Send")
	ana.See("Second, corrected")
	stored(3)
}

func TestLongThreadKeepsItsPlace(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair)
	thread := app.Send("@ben", message.Draft{To: []string{"@ana"}, Body: "line 0."}).Thread
	say := func(text string) message.Receipt { return app.Send("@ben", message.Draft{Thread: thread, Body: text}) }
	for i := 1; i < 130; i++ {
		say(fmt.Sprintf("line %d.", i))
	}
	unread := func() int { return app.Count("copies WHERE unread") }
	topOf := func(tab *browser.Tab, text string) (top float64) {
		tab.Eval(fmt.Sprintf(`[...document.querySelectorAll(".message-body")].find(e => e.innerText === %q).getBoundingClientRect().top`, text), &top)
		return top
	}
	const atEnd = `document.documentElement.scrollHeight - innerHeight - scrollY < 2`

	ana := talkAs(t, app, "@ana", "/threads/"+thread.String()+"?at=latest")
	apptest.Until(t, "what is on screen is seen", func() bool { return unread() < 130 })

	// Each visit to the top loads earlier messages above the reader, who must not be moved.
	for {
		var first struct {
			Text string
			Top  float64
		}
		ana.Eval(`{ scrollTo(0, 0); const e = document.querySelector(".message-body"); ({ text: e.innerText, top: e.getBoundingClientRect().top }) }`, &first)
		if first.Text == "line 0." {
			break
		}
		say("while reading.")
		pageHolds(t, ana, fmt.Sprintf(`document.querySelector(".message-body").innerText !== %q`, first.Text))
		if top := topOf(ana, first.Text); math.Abs(top-first.Top) > 2 {
			t.Fatalf("%q moved from %v to %v", first.Text, first.Top, top)
		}
	}
	ana.NotSee("line 129.")

	ana.Click("Jump to latest")
	ana.See("while reading.")
	ana.Eval(`document.getElementById("mark-read")?.click()`, nil)
	apptest.Until(t, "all is seen", func() bool { return unread() == 0 })
	say("at the end.")
	ana.See("at the end.")
	pageHolds(t, ana, atEnd)
	apptest.Until(t, "the newest is seen", func() bool { return unread() == 0 })

	// A hidden tab may refresh, but nobody is reading it.
	setHidden := func(hidden bool) {
		ana.Eval(fmt.Sprintf(`Object.defineProperty(document, "hidden", { value: %t, configurable: true }), document.dispatchEvent(new Event("visibilitychange"))`, hidden), nil)
	}
	setHidden(true)
	say("while hidden.")
	ana.Eval(`window.reports = 0; { const real = fetch; fetch = (url, options) => (reports += url.endsWith("/seen"), real(url, options)); } htmx.trigger(document.body, "changed")`, nil)
	ana.See("while hidden.")
	pageHolds(t, ana, `reports === 0`)
	say("while asleep.")
	setHidden(false)
	ana.See("while asleep.")

	ana.Offline(true)
	app.Send("@ben", message.Draft{ReplyTo: say("while offline.").ID, Body: "and an answer."})
	ana.Offline(false)
	ana.See("and an answer.")
	pageHolds(t, ana, `!document.querySelector("[data-unseen]")`)
	_, caughtUp, _ := strings.Cut(ana.Text("main"), "line 120.")
	ana.Go(ana.URL())
	if fresh := ana.Text("main"); caughtUp == "" || !strings.HasSuffix(fresh, caughtUp) {
		t.Fatalf("the tab caught up to\n%s\nbut a fresh load shows\n%s", caughtUp, fresh)
	}
}

func TestMarkupStaysText(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, reviewedPair)
	outside := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the browser called a third party") }))
	t.Cleanup(outside.Close)
	markup := func(field string) string { return `"'><img id=planted src=x>` + field }
	draft := message.Draft{
		To: []string{"@ben"}, Subject: markup("subject"),
		Body:    markup("body") + "\n\n[tap](javascript:document.title='ran') ![pixel](" + outside.URL + "/p.png)\n\n```" + markup("") + "\ncode\n```",
		Uploads: []message.Upload{{Name: markup("name"), Data: []byte(markup("content"))}, {Name: markup("picture"), Data: blankPNG(t)}},
	}
	sent, rejected := app.Send("@ana", draft), app.Send("@ana/coder", draft)
	app.Send("@ana/coder", draft)
	apptest.Must(t, message.Reject(t.Context(), app.As("@ana"), rejected.ID, markup("reason")))

	ana := talkAs(t, app, "@ana", "/")
	for path, fields := range map[string]string{
		"/": "subject body name content picture", "/threads": "subject body", "/search?q=planted": "subject body name",
		"/threads/" + sent.Thread.String(): "subject body name", "/threads/" + rejected.Thread.String(): "reason",
		"/threads/new?to=" + markup(""): "", "/search?q=" + markup(""): "",
	} {
		ana.Go(path)
		for field := range strings.FieldsSeq(fields) {
			ana.See(markup(field))
		}
		var planted int
		ana.Eval(`document.querySelectorAll("#planted, [href^=javascript], img:not([src^='/'])").length`, &planted)
		if planted > 0 {
			t.Errorf("%s made %d elements from a user's text", path, planted)
		}
	}
}
