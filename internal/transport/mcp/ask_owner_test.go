package mcp_test

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/google/uuid"
	"github.com/tidwall/gjson"

	"parley/internal/core/message"
	"parley/internal/owner/queue"
	"parley/internal/testkit/apptest"
)

func wantOpenQuestions(t *testing.T, app *apptest.App, want int) []message.Question {
	t.Helper()
	questions, err := message.Questions(t.Context(), app.As("@ana"), 100)
	apptest.Must(t, err)
	glance, err := queue.GlanceOf(t.Context(), app.As("@ana"))
	apptest.Must(t, err)
	if len(questions) != want || glance.Waiting != want {
		t.Fatalf("%d questions are open and %d are counted, want %d", len(questions), glance.Waiting, want)
	}
	return questions
}

func TestOneTapAnswersTheSessionThatWaits(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair)
	answered := make(chan gjson.Result, 1)
	go func() {
		answered <- app.TryCall("@ana/coder#api", "ask_owner", apptest.Args{"question": "Deploy?", "choices": []any{"Yes, tonight", 2}, "wait_seconds": 50})
	}()
	app.UntilWaiting("@ana/coder")
	q := wantOpenQuestions(t, app, 1)[0]
	if q.Body != "Deploy?" || fmt.Sprintf("%q", q.Choices) != `["Yes, tonight" "2"]` {
		t.Fatalf("the card has %q and %q", q.Body, q.Choices)
	}
	if app.Count(`questions WHERE position('tonight' IN sealed_choices) = 0`) != 1 {
		t.Error("the choices are not sealed")
	}
	path := "/questions/" + q.ID.String() + "/choices/"
	for _, try := range []struct {
		person, choice string
		status         int
	}{{"@ben", "0", 404}, {"@ana", "2", 404}, {"@ana", "-1", 404}, {"@ana", "0", 204}, {"@ana", "1", 404}} {
		if got := app.Post(try.person, path+try.choice, nil); got.Status != try.status {
			t.Fatalf("%v: status %d: %s", try, got.Status, got.Body)
		}
	}
	got := <-answered
	if got.Get(`[state,answer.untrusted.body,answer.label.author,answer.label.kind,answer.label.relation]`).Raw != `["answered","Yes, tonight","@ana","person","owner"]` {
		t.Fatalf("ask_owner gave %s", got)
	}
	// A second tap that passed the first check before the answer was stored.
	apptest.Refused(t, app.Relay.Answer(t.Context(), app.As("@ana"), q, "2"), "not_found")
	if len(app.Inbox("@ana/coder#api")) != 1 || len(app.Inbox("@ana/coder#docs")) != 0 {
		t.Fatal("the one answer does not wait for the session that asked")
	}
	wantOpenQuestions(t, app, 0)
}

func TestEveryWayToSettleAQuestion(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair)
	ask := func(question string) gjson.Result {
		return app.Call("@ana/coder#api", "ask_owner", apptest.Args{"question": question, "choices": "OK"})
	}
	typed, replied, dismissed := ask("One?"), ask("Two?"), ask("Three?")
	if again := ask("One?"); again.Raw != typed.Raw || typed.Get("state").Str != "waiting" {
		t.Fatalf("asking twice gave %s and %s", typed, again)
	}
	app.Call("@ana/coder#api", "post_message", apptest.Args{"thread": replied.Get("thread").Str, "body": "More context"})
	wantOpenQuestions(t, app, 3)

	app.Post("@ana", "/questions/"+typed.Get("id").Str+"/answer", url.Values{"answer": {"After lunch"}})
	app.Send("@ana", message.Draft{Thread: uuid.MustParse(replied.Get("thread").Str), Body: "Never"})
	if got := app.Post("@ana", "/questions/"+dismissed.Get("id").Str+"/dismiss", nil); got.Status != http.StatusNoContent {
		t.Fatalf("dismissing: %v", got)
	}
	wantOpenQuestions(t, app, 0)
	if got := app.Call("@ana/coder#api", "check_inbox", nil).Get("messages.#.[wake,untrusted.body]").Raw; got != `[["message","After lunch"],["message","Never"],["dismissed","Three?\n\n- OK"]]` {
		t.Fatalf("the answers are %s", got)
	}
	app.Call("@ana/coder#api", "mark_messages", apptest.Args{"ids": typed.Get("thread").Str, "as": "read"})
	if ask("One?").Get("id").Str == typed.Get("id").Str {
		t.Fatal("an old answer would stand for a new question")
	}
}

func TestABrakedAgentCanAskWithinLimits(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair)
	thread := app.Send("@ana/coder", message.Draft{To: []string{"@ben/reviewer"}, Body: "Start"}).Thread
	var err error
	for turn := 0; err == nil && turn < 40; turn++ {
		_, err = app.TrySend([]string{"@ben/reviewer", "@ana/coder"}[turn%2], message.Draft{Thread: thread, Body: fmt.Sprint("Turn ", turn)})
	}
	apptest.Refused(t, err, "paused")
	for i := range 20 {
		app.Call("@ana/coder", "ask_owner", apptest.Args{"question": fmt.Sprint("Resume ", i, "?")})
	}
	stored := app.Count("messages")
	for _, bad := range []struct {
		code string
		args apptest.Args
	}{
		{"rate_limited", apptest.Args{"question": "One more?"}},
		{"invalid", apptest.Args{"question": " ", "choices": "Yes"}},
		{"invalid", apptest.Args{"question": "?", "choices": []string{"a\nb"}}},
		{"too_large", apptest.Args{"question": "?", "choices": strings.Split("abcdefghijk", "")}},
	} {
		if got := app.TryCall("@ana/coder", "ask_owner", bad.args); got.Get("error.code").Str != bad.code {
			t.Errorf("%v gave %s, want %s", bad.args, got, bad.code)
		}
	}
	if app.Count("messages") != stored {
		t.Fatal("a refused question left its message behind")
	}
}

func TestAskingAgainGetsTheAnswerOnceAndThenAsksAnew(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair)
	ask := func() gjson.Result { return app.Call("@ana/coder", "ask_owner", apptest.Args{"question": "Deploy?"}) }
	first := ask()
	apptest.Must(t, app.Relay.Answer(t.Context(), app.As("@ana"), wantOpenQuestions(t, app, 1)[0], "Yes"))
	if again := ask(); again.Get("id").Str != first.Get("id").Str || again.Get("answer.untrusted.body").Str != "Yes" {
		t.Fatalf("asking again gave %s", again.Raw)
	}
	wantOpenQuestions(t, app, 0)
	if anew := ask(); anew.Get("state").Str != "waiting" {
		t.Fatalf("one yes was used twice: %s", anew.Raw)
	}

	question := wantOpenQuestions(t, app, 1)[0]
	apptest.Must(t, message.Shelve(t.Context(), app.As("@ana"), question.Thread, "archive"))
	if inbox := app.Inbox("@ana/coder"); len(inbox) != 2 || inbox[1].ID != question.ID || inbox[1].Wake != "dismissed" {
		t.Fatalf("after a dismissal the inbox holds %+v", inbox)
	}
	if dismissed := ask(); dismissed.Get("state").Str != "dismissed" || dismissed.Get("answer").Exists() {
		t.Fatalf("after a dismissal, asking gave %s", dismissed.Raw)
	}
}
