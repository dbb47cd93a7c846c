package e2e_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"parley/internal/core/message"
	"parley/internal/testkit/apptest"
)

const codeSample = "```go\n// total is in cents.\nif total > 100 { return \"large\" }\n```\n\n" +
	"```diff\n--- a/orders.go\n+++ b/orders.go\n@@ -1,2 +1,2 @@\n package orders\n-const limit = 10\n+const limit = 20\n```"

func TestWritingLosesNothing(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair)
	thread := app.Send("@ben", message.Draft{To: []string{"@ana", "@ana/coder"}, Subject: "Totals", Body: codeSample}).Thread
	path := "/threads/" + thread.String()
	var hangs, streamIsDown atomic.Bool
	hung := make(chan struct{}, 1)
	ana := talkThrough(t, app, "@ana", func(w http.ResponseWriter, r *http.Request, through http.Handler) {
		switch {
		case hangs.Load() && r.Method == http.MethodPost && r.URL.Path == path:
			through.ServeHTTP(httptest.NewRecorder(), r) // it is stored, and the answer is lost
			hung <- struct{}{}
			<-r.Context().Done()
		case hangs.Load() && r.URL.Path == "/sent":
			w.WriteHeader(http.StatusNoContent)
		case streamIsDown.Load() && r.URL.Path == "/events":
			w.WriteHeader(http.StatusBadGateway)
		default:
			through.ServeHTTP(w, r)
		}
	})
	has := func(want int, rows, after string) {
		t.Helper()
		if got := app.Count(rows); got != want {
			t.Errorf("after %s, %s has %d rows, want %d", after, rows, got, want)
		}
	}
	box := func(want, after string) {
		t.Helper()
		if got := ana.Value("Message"); got != want {
			t.Errorf("after %s, the box holds %q, want %q", after, got, want)
		}
	}
	const sent, filed = "messages WHERE author = '@ana'", "participants WHERE party_id = account_id AND shelf <> 'inbox'"
	ana.Go("/threads?agent=@ana/coder")
	ana.Click("Totals")

	ana.Fill("Message", "First")
	ana.Press("Control+Enter")
	ana.Press("Control+Enter")
	expect(t, ana, "a second Ctrl+Enter is no error", `!document.querySelector(".form-alert")?.innerText`)
	ana.Fill("Message", "Second")
	ana.Click("Send")
	expect(t, ana, "the focus is in the box after Send", `document.activeElement.name === "body"`)

	ana.Fill("Message", "A draft")
	ana.Go(path)
	box("A draft", "a reload")
	ana.Click("Back to conversations")
	expect(t, ana, "Back keeps the filter", `location.search === "?agent=@ana/coder"`)

	ana.Go(path)
	file := filepath.Join(t.TempDir(), `say "hi" %22.txt`)
	apptest.Must(t, os.WriteFile(file, []byte("as attached"), 0o600))
	ana.Upload("[name=files]", file)
	ana.Eval(`window.confirm = () => false; null`, nil)
	ana.Click("Archive")
	has(0, filed, "choosing to stay with an attached file")
	ana.Go(path)
	ana.Upload("[name=files]", file)
	ana.Eval(`document.querySelector("[name=files]").files[0].text()`, nil)
	apptest.Must(t, os.WriteFile(file, []byte("saved again, and longer"), 0o600))
	ana.ExpectNetworkErrors()
	ana.Click("Send")
	pageHolds(t, ana, `document.querySelector("a.file") !== null`)
	has(1, "attachments", "saving a file again")
	expect(t, ana, "a file keeps its name", `document.querySelector("a.file bdi")?.innerText === 'say "hi" %22.txt'`)

	ana.Go(path)
	ana.StopClock()
	hangs.Store(true)
	ana.Fill("Message", "Once only")
	ana.Eval(`document.querySelector(".composer .primary").click()`, nil)
	<-hung
	expect(t, ana, "a send says that it is on its way", `document.querySelector(".composer .primary").innerText === "Sending…"`)
	ana.Pass(20_000)
	ana.See("Parley did not answer.")
	ana.Shots("unanswered")
	ana.Go(path)
	box("Once only", "a time-out and a reload")
	hangs.Store(false)
	ana.Click("Send")
	box("", "trying again")
	has(4, sent, "trying again")

	ana.Eval(`navigator.clipboard.writeText = async (text) => { window.copied = text }; null`, nil)
	ana.Click("Copy")
	expect(t, ana, "code is copied as written", `copied === '// total is in cents.\nif total > 100 { return "large" }'`)

	ana.Go(path)
	ana.Press("#")
	ana.See("Moved to the trash.")
	ana.Shots("undo")
	ana.ExpectStatus(http.StatusBadGateway)
	streamIsDown.Store(true)
	ana.Go(path)
	ana.See("In the trash.")
	ana.See("Reconnecting…")
	ana.Viewport(360, 740)
	expect(t, ana, "Reconnecting covers no title", `document.getElementById("connection").getBoundingClientRect().bottom < document.querySelector("h1").getBoundingClientRect().top`)
	ana.Shots("trashed")
	streamIsDown.Store(false)
	ana.Viewport(1280, 800)
	ana.Click("Restore")
	ana.Click("Archive")
	ana.See("Moved to the archive.")
	ana.Press("z")
	has(0, filed, "Undo")

	ana.Go("/threads/new?to=ben")
	ana.Fill("Message", "A new thread")
	ana.Click("Send")
	ana.See("Delivered to @ben")
	ana.Press("the #3")
	box("the #3", "typing on after the first message")
	ana.Click("Sign out")
	ana.See("Sign in")
	expect(t, ana, "drafts go at sign-out", `localStorage.length === 0`)
}
