package view_test

import (
	"fmt"
	"net/http"
	"strconv"
	"testing"
	"time"

	"github.com/a-h/templ"

	"parley/internal/transport/web/view"
)

// queue gains a card at the top with each version, and changes every default.
func queue(version int) templ.Component {
	n := strconv.Itoa(version)
	options := []view.Option{{Value: "0", Label: "Zero"}, {Value: "1", Label: "One"}, {Value: "2", Label: "Two"}}
	parts := []templ.Component{html("<p>Version %d</p>", version)}
	for i := version; i > 0; i-- {
		parts = append(parts, in(view.Card("card-"+strconv.Itoa(i)), view.PostButton("Approve", "", "/approve", "")))
	}
	return in(view.Live("queue"), append(parts,
		in(view.Card("card-0"), in(view.Form("/save", nil),
			html(`<details><summary>Why</summary>Because</details>`),
			view.Time(time.Date(2020, 1, 1, 20, 0, 0, 0, time.UTC)),
			view.Input(view.Field{Label: "Untouched", Name: "untouched", Value: n}),
			view.Input(view.Field{Label: "Name", Name: "name", Value: n}),
			view.Select(view.Field{Label: "Mode", Name: "mode", Value: n}, options...),
			view.RadioCards(view.Field{Label: "Policy", Name: "policy", Value: n}, options...),
			view.Checkbox(view.Field{Label: "Grant", Name: "grant", Checked: true}),
			view.Switch(view.Field{Label: "Quiet", Name: "quiet"}),
			view.TextArea(view.Field{Label: "Reason", Name: "reason"}),
			view.Submit("Save", "primary"))))...)
}

func TestRefreshLeavesTheReaderUndisturbed(t *testing.T) {
	t.Parallel()
	s := newSite(t, queue)
	s.HandleFunc("POST /", refuse)
	s.ExpectStatus(http.StatusUnprocessableEntity)
	s.Zone("Asia/Tokyo")
	s.open()
	s.Click("Why")
	s.Fill("Name", "Typed")
	s.Select("Mode", "Two")
	s.Check("Two", true)
	s.Check("Grant", false)
	s.Check("Quiet", true)
	s.Click("Save")
	s.Fill("Reason", "Half a thought")
	s.Press("ArrowLeft")

	s.set(1, http.StatusOK)
	s.events <- "change"
	s.See("Version 1")
	s.hasValues(t, map[string]string{
		"Untouched": "1", "Name": "Typed", "Mode": "2", "Two": "true", "Grant": "false", "Quiet": "true", "Reason": "Half a thought",
	})
	s.See("Because")
	s.See("Shorten it.")
	s.See("1 waiting")
	s.holds(t, `document.title === "(1) Home · Parley"`)
	s.holds(t, `document.activeElement.name === "reason" && document.activeElement.selectionStart === 13`)
	s.holds(t, `document.querySelector("time").innerText === new Date(2020, 0, 2).toLocaleDateString(undefined, {dateStyle: "medium"})`)
	s.Click("Approve")
	s.Text(".toast")
}

func TestSavedFieldsFollowTheServerAgain(t *testing.T) {
	t.Parallel()
	s := newSite(t, queue)
	s.HandleFunc("POST /save", func(w http.ResponseWriter, _ *http.Request) {
		s.set(1, http.StatusOK)
		w.Header().Set("HX-Trigger", "changed")
		w.WriteHeader(http.StatusNoContent)
	})
	s.open()
	s.Fill("Name", "Typed")
	s.Fill("Reason", "Sent")
	s.Select("Mode", "Two")
	s.Check("Two", true)
	s.Check("Quiet", true)
	s.Click("Save")
	s.hasValues(t, map[string]string{"Name": "1", "Reason": "", "Mode": "1", "One": "true", "Quiet": "false"})
}

func TestTabCatchesUpAfterAGap(t *testing.T) {
	t.Parallel()
	s := newSite(t, queue)
	s.open()

	setHidden := `Object.defineProperty(document, "hidden", {value: %s, configurable: true});
		document.dispatchEvent(new Event("visibilitychange"))`
	s.Eval(fmt.Sprintf(setHidden, "true"), nil)
	select {
	case <-s.closed:
	case <-time.After(time.Minute):
		t.Fatal("a hidden tab kept its stream")
	}
	s.set(1, http.StatusOK)
	s.Eval(fmt.Sprintf(setHidden, "false"), nil)
	s.See("Version 1")

	s.settle()
	s.set(2, http.StatusOK)
	s.events <- ""
	s.See("Version 2")

	s.Offline(true)
	s.See("Reconnecting")
	s.set(3, http.StatusOK)
	s.Offline(false)
	s.See("Version 3")
	s.NotSee("Reconnecting")
}

func TestLosingAccessLeavesThePage(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name, event, want string
		status            int
	}{
		{"signed-out event", "signed-out", "Sign in", http.StatusOK},
		{"refresh is sent to sign in", "change", "Sign in", http.StatusSeeOther},
		{"refresh gets 404", "change", "Nothing here", http.StatusNotFound},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t, queue)
			s.ExpectStatus(c.status)
			s.open()
			s.set(0, c.status)
			s.events <- c.event
			s.See(c.want)
		})
	}
}
