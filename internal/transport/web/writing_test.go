package web_test

import (
	"fmt"
	"html"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"parley/internal/core/message"
	"parley/internal/testkit/apptest"
)

func TestOrdinaryCharactersSurviveAnEdit(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, mailCast)
	const ordinary = "1\ufe0f\u20e3 שלום\u200f (v2) ©\ufe0f"
	held := app.Send("@ana/coder", message.Draft{To: []string{"@ben"}, Subject: ordinary, Body: ordinary + " a\u202eb"})
	card := app.Get("@ana", "/")
	offered := func(pattern string) string {
		return html.UnescapeString(regexp.MustCompile(pattern).FindStringSubmatch(card.Body)[1])
	}
	app.Post("@ana", "/messages/"+held.ID.String()+"/approve", url.Values{
		"subject": {offered(`value="([^"]*)"[^>]*name="subject"`)}, "body": {offered(`<textarea[^>]*>\n([^<]*)`) + "!"},
	})
	if got := app.Inbox("@ben")[0]; got.Subject != ordinary || got.Body != ordinary+" a⟨U+202E⟩b!" {
		t.Errorf("@ben got %+q and %+q", got.Subject, got.Body)
	}
	mustRead(t, card, "1\ufe0f\u20e3 שלום⟨U+200F⟩")
}

func TestTextThatStartsLikeAPictureIsText(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, mailCast)
	got := sendFiles(app, "@ana", "@ben", message.Upload{Name: "gif.txt", Data: []byte("GIF89a is the header of the format.")})
	if inbox := app.Inbox("@ben"); len(inbox) != 1 || !inbox[0].Files[0].IsText() {
		t.Errorf("it was not sent as text: %s", got.Body)
	}
}

func TestAThreadHasOneSubject(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, mailCast)
	for opening, want := range map[string]string{"Launch": "Launch", "": "@ben"} {
		thread := app.Send("@ben", message.Draft{To: []string{"@ana"}, Subject: opening, Body: "Hello"}).Thread
		app.Send("@ben", message.Draft{Thread: thread, Subject: "Something else", Body: "More"})
		row := regexp.MustCompile(`row-title[^>]*>([^<]*)`).FindStringSubmatch(app.Get("@ana", "/threads").Body)[1]
		header := regexp.MustCompile(`<h1[^>]*>([^<]*)`).FindStringSubmatch(app.Get("@ana", "/threads/"+thread.String()).Body)[1]
		if row != want || header != want {
			t.Errorf("the row says %q and the header %q, want %q", row, header, want)
		}
	}
}

func TestQueueSaysThatMoreQuestionsWait(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, `{"people": [{"handle": "ana", "agents": [{"handle": "a0"}, {"handle": "a1"}, {"handle": "a2"}]}]}`)
	for i := range 51 {
		if i == 50 && strings.Contains(app.Get("@ana", "/").Body, "More questions") {
			t.Error("all 50 are shown, so no more wait")
		}
		app.Call(fmt.Sprint("@ana/a", i%3), "ask_owner", apptest.Args{"question": fmt.Sprint("Question ", i), "wait_seconds": 0})
	}
	mustRead(t, app.Get("@ana", "/"), "Question 49", "More questions are waiting.")
}
