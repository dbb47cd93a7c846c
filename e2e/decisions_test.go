package e2e_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"parley/internal/core/message"
	"parley/internal/testkit/apptest"
)

func TestOnePressMakesOneDecision(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, reviewedPair)
	var threads []string
	for _, question := range []string{"Run the tests?", "Drop the table?", "Push to main?", "Delete the branch?", "Rotate the key?"} {
		threads = append(threads, app.Call("@ana/coder", "ask_owner", apptest.Args{"question": question, "choices": []string{"Yes", "No"}, "wait_seconds": 0}).Get("thread").Str)
	}
	answered := func(want int, after string) {
		t.Helper()
		if got := app.Count("messages WHERE author = '@ana'"); got != want {
			t.Errorf("after %s, %d questions are answered, want %d", after, got, want)
		}
	}
	ana := talkAs(t, app, "@ana", "/")
	ana.StopClock()
	yes := ana.PointOf(".offered")
	ana.ClickAt(yes, 1)
	ana.NotSee("Run the tests?")
	ana.Pass(250)
	ana.ClickAt(yes, 1)
	answered(1, "a double tap")
	ana.Pass(600)
	ana.ClickAt(yes, 2)
	answered(1, "a slow double click")

	// The card under the pointer is decided elsewhere, just as the owner presses.
	ana.Pass(600)
	app.Post("@ana", "/threads/"+threads[1]+"/move?folder=archive", nil)
	ana.NotSee("Drop the table?")
	ana.ClickAt(yes, 1)
	answered(1, "a card slid under the pointer")
	ana.Pass(600)
	ana.ClickAt(yes, 1)
	answered(2, "a click that was meant")

	ana.Pass(600)
	ana.Eval(`document.querySelector(".offered").focus()`, nil)
	ana.Repeat("Enter")
	answered(2, "Enter was held down")

	ana.Go("/threads/" + app.Send("@ben", message.Draft{To: []string{"@ana"}, Body: "Hello"}).Thread.String())
	ana.Repeat("#")
	if app.Count("trash") != 0 {
		t.Error("a key that was held down from the last page trashed this one")
	}
}

func TestReviewSwitchShowsWhatIsStored(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, reviewedPair)
	const review = "Review mode for @ben"
	ana := talkAs(t, app, "@ana", "/agents/coder#grants")
	agrees := func(want, after string) {
		t.Helper()
		if shown, stored := ana.Value(review), app.Count("grants WHERE review") == 1; shown != want || stored != (want == "true") {
			t.Errorf("after %s, Review shows %s and is stored as %t, want %s", after, shown, stored, want)
		}
	}
	ana.ExpectStatus(http.StatusUnprocessableEntity)
	ana.Fill("Person", "Ben")
	ana.Click("Add grant")
	agrees("true", "adding the grant again")
	ana.See("@ana/coder already has this grant, in Review mode.")

	ana.StopClock()
	ana.ClickAt(ana.PointOf(".grant-mode .check > span"), 1)
	agrees("false", "a click on its label")
	ana.Offline(true)
	ana.Eval(`document.querySelector(".grant-mode [role=switch]").click()`, nil)
	ana.See("Parley could not be reached.")
	agrees("false", "switching it while offline")
	ana.Offline(false)
	ana.Check(review, true)
	agrees("true", "switching it online")
}

func TestCardsAreDecidedFromTheKeyboardOnceSeen(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, reviewedPair)
	hold := func(body string) { app.Send("@ana/coder", message.Draft{To: []string{"@ben"}, Body: body}) }
	hold("Report 0")
	asked := app.Call("@ana/coder", "ask_owner", apptest.Args{"question": "Deploy now?", "choices": []string{"Yes", "No"}, "wait_seconds": 0})
	app.Call("@ana/coder", "post_message", apptest.Args{"thread": asked.Get("thread").Str, "body": "Never mind, the build is red."})
	for i := 1; i < 9; i++ {
		hold(fmt.Sprint("Report ", i))
	}
	hold("A long report" + strings.Repeat("\nwith many lines", 60))
	hold("Use " + app.Tokens["@ana/coder"])
	waiting := func(want int, after string) {
		t.Helper()
		if got := app.Count("review_queue"); got != want {
			t.Fatalf("after %s, %d wait for review, want %d", after, got, want)
		}
	}
	ana := talkAs(t, app, "@ana", "/")
	focusIsOn := func(text string) {
		t.Helper()
		ana.See(text)
		expect(t, ana, "the focus is on the card with "+text, fmt.Sprintf(`document.activeElement.matches(".decision") && document.activeElement.innerText.includes(%q)`, text))
	}
	ana.StopClock()
	ana.Press("j")
	ana.Eval(`document.querySelector(".decision .primary").focus()`, nil)
	ana.Press("Enter")
	for i := 1; i < 9; i++ {
		focusIsOn(fmt.Sprint("Report ", i))
		ana.Press("Control+Enter")
		waiting(11-i, "a key that came before the card could be seen")
		ana.Pass(600)
		ana.Press("Control+Enter")
		waiting(10-i, "Ctrl+Enter")
	}

	focusIsOn("A long report")
	presses := 0
	for ; app.Count("review_queue") == 2 && presses < 6; presses++ {
		ana.Pass(600)
		ana.Press("Control+Enter")
	}
	waiting(1, "paging through a long card")
	if presses < 3 {
		t.Errorf("a card of more than two screens was approved by press %d", presses)
	}

	focusIsOn("credential")
	ana.Shots("queue-keys")
	ana.PointOf(":focus > h2")
	ana.Pass(600)
	ana.Press("Control+Enter")
	waiting(1, "Ctrl+Enter on a credential")
	for presses = 0; app.Count("review_queue") == 1 && presses < 3; presses++ {
		ana.Pass(600)
		ana.Press("Control+Backspace")
	}
	waiting(0, "Ctrl+Backspace")
	focusIsOn("Never mind")
	ana.Pass(600)
	ana.Press("2")
	ana.See("Nothing needs you")
	if inbox := app.Inbox("@ana/coder"); inbox[len(inbox)-1].Body != "No" || app.Count("messages WHERE state = 'rejected'") != 1 {
		t.Error("the keys gave the wrong answers")
	}
}
