package web_test

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"parley/internal/core/message"
	"parley/internal/server"
	"parley/internal/testkit/apptest"
)

func TestReviewCardHidesNothing(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, mailCast)
	held := app.Send("@ana/coder", message.Draft{
		To: []string{"@ben", "@ben/reviewer"}, Subject: "One \u200b stray",
		Body:    "[docs](https://example.com/x) soft\u00adhyphen \x1b[31m 👩‍💻 ❤️" + strings.Repeat("\nmore", 10_000) + " the tail",
		Uploads: []message.Upload{{Name: "a \u2060.log", Data: []byte("in the \u200b file")}, {Name: "b.bin", Data: []byte{0}}},
	})
	for _, path := range []string{"/", "/threads/" + held.Thread.String()} {
		mustRead(t, app.Get("@ana", path), "One ⟨U+200B⟩ stray", "[docs](https://example.com/x) soft⟨U+00AD⟩hyphen ⟨U+001B⟩[31m 👩‍💻 ❤️",
			"the tail", "a ⟨U+2060⟩.log", "b.bin", "to @ben and @ben/reviewer")
	}
	m, err := message.Get(t.Context(), app.As("@ana"), held.ID)
	apptest.Must(t, err)
	mustRead(t, app.Get("@ana", "/attachments/"+m.Files[0].ID.String()+"/text"), "in the ⟨U+200B⟩ file")
}

func TestReviewCardExplainsACredential(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, mailCast)
	token := app.Tokens["@ana/coder"]
	app.Send("@ana/coder", message.Draft{Project: "ana/launch", Body: "Use " + token})
	app.Send("@ana/coder", message.Draft{To: []string{"@ben"}, Body: "Logs", Uploads: []message.Upload{{Name: "env", Data: []byte(token)}}})
	mustRead(t, app.Get("@ana", "/"), "to everyone in ana/launch", "This message seems to contain a credential", "An attachment seems to contain a credential")
}

func TestApprovalAfterItsGrantHasGone(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, mailCast)
	approve := "/messages/" + app.Send("@ana/coder", message.Draft{To: []string{"@ben"}, Subject: "Plan", Body: "Hello"}).ID.String() + "/approve"
	app.SQL(`DELETE FROM grants`)
	mustRead(t, app.Post("@ana", approve, nil), "has no grant")
	mustRead(t, app.Get("@ana", "/"), "Allow this thread", "Always allow @ben")
	app.Post("@ana", approve, url.Values{"grant": {"thread"}, "subject": {"Plan"}, "body": {"Hello,\r\nBen"}})
	if inbox := app.Inbox("@ben"); len(inbox) != 1 || inbox[0].Body != "Hello,\nBen" || inbox[0].Subject != "Plan" {
		t.Fatalf("@ben got %+v", inbox)
	}
	mustRead(t, app.Post("@ana", approve, nil), "It may have been decided already.")
}

func TestRequestHasAPageAndAnOptionalGrant(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, mailCast)
	first := app.Send("@cyd/scout", message.Draft{To: []string{"@ana/coder"}, Body: "First question"})
	page := "/messages/" + first.ID.String()
	mustRead(t, app.Get("@ana", page), "@cyd/scout wants to reach @ana/coder", "Let @ana/coder answer in this thread")
	app.Post("@ana", page+"/answer", url.Values{"answer": {"once"}})
	if got := app.Get("@ana", page); got.Status != http.StatusSeeOther || app.Count("grants WHERE kind = 'thread'") != 0 {
		t.Fatalf("an accepted request should lead to its thread, and grant nothing unless ticked: status %d", got.Status)
	}
	app.Send("@cyd/scout", message.Draft{Thread: first.Thread, Body: "Second question"})
	mustRead(t, app.Get("@ana", "/"), "First question", "Second question")
	mustRead(t, app.Get("@ana", "/threads/"+first.Thread.String()), "Second question", "Always accept")
}

func TestLongQueueShowsTheOldestOfEachKind(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, mailCast)
	for i := range 21 {
		app.Send("@cyd/scout", message.Draft{To: []string{"@ana", "@ana/coder"}, Body: fmt.Sprintf("request %d.", i)})
		app.Send("@ana/coder", message.Draft{To: []string{"@ben"}, Body: fmt.Sprintf("review %d.", i)})
	}
	got := app.Get("@ana", "/")
	mustRead(t, got, "request 0.", "request 19.", "review 0.", "review 19.", "More requests are waiting.", "More messages are waiting for your review.", "42 waiting")
	if strings.Contains(got.Body, "request 20.") || strings.Contains(got.Body, "review 20.") {
		t.Error("the queue is not bounded")
	}
}

// BenchmarkLongQueue loads the queue and a thread as both grow, with as many requests as reviews.
func BenchmarkLongQueue(b *testing.B) {
	app := apptest.Start(b, mailCast, func(s *server.Settings) { s.HourlySends, s.HourlyStrangers, s.ThreadBudget = 10_000, 10_000, 10_000 })
	thread := app.Send("@ben", message.Draft{To: []string{"@ana/coder"}, Body: "Report here"}).Thread
	sent := 0
	for _, each := range []int{50, 2500} {
		for ; sent < each; sent++ {
			app.Send("@cyd/scout", message.Draft{To: []string{"@ana/coder"}, Body: fmt.Sprint("request ", sent)})
			app.Send("@ana/coder", message.Draft{Thread: thread, Body: fmt.Sprint("review ", sent)})
		}
		for name, path := range map[string]string{"queue": "/", "thread": "/threads/" + thread.String()} {
			b.Run(fmt.Sprintf("%s/%d", name, 2*each), func(b *testing.B) {
				for b.Loop() {
					if got := app.Get("@ana", path).Status; got != http.StatusOK {
						b.Fatalf("status %d", got)
					}
				}
			})
		}
	}
}
