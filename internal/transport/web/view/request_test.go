package view_test

import (
	"net/http"
	"testing"

	"github.com/a-h/templ"

	"parley/internal/transport/web/view"
)

func composer(version int) templ.Component {
	return templ.Join(
		in(view.Live("count"), html("<p>Version %d</p>", version)),
		in(view.Form("/send", view.Attrs{"data-reset": true, "hx-target": "#result"}),
			view.TextArea(view.Field{Label: "Message", Name: "body"}),
			view.Submit("Send", "primary")),
		html(`<div id="result"></div>`),
		view.PostButton("Delete", "danger", "/delete", "Delete it?"),
	)
}

func TestRefusalShowsAsTextAndKeepsTheDraft(t *testing.T) {
	t.Parallel()
	s := newSite(t, composer)
	s.HandleFunc("POST /", refuse)
	s.ExpectStatus(http.StatusUnprocessableEntity)
	s.open()
	s.Fill("Message", "A draft")
	s.Click("Send")
	if got := s.Text("form [role=alert]"); got != "<b>Too long</b>.\nShorten it." {
		t.Errorf("the alert says %q", got)
	}
	s.holds(t, `document.activeElement.innerText === "Send"`)
	s.Click("Delete")
	if got := s.Text(".toast[role=alert]"); got != "<b>Too long</b>.\nShorten it." {
		t.Errorf("the toast says %q", got)
	}

	s.Offline(true)
	s.Click("Send")
	s.See("Parley could not be reached")
	s.hasValues(t, map[string]string{"Message": "A draft"})
}

func TestSuccessClearsOnlyWhatWasSent(t *testing.T) {
	t.Parallel()
	s := newSite(t, composer)
	received, answer := make(chan string, 10), make(chan struct{})
	s.HandleFunc("POST /send", func(w http.ResponseWriter, r *http.Request) {
		received <- r.FormValue("body")
		select {
		case <-answer:
		case <-r.Context().Done():
		}
		version, _ := s.state()
		s.set(version+1, http.StatusOK)
		w.Header().Set("HX-Trigger", "changed")
		w.WriteHeader(http.StatusNoContent)
	})
	s.open()
	s.Fill("Message", "First")
	s.Eval(`document.querySelector("form button").click()`, nil)
	s.holds(t, `document.querySelector("form button").disabled`)
	s.Fill("Message", "Second")
	close(answer)
	s.See("Version 1")
	s.hasValues(t, map[string]string{"Message": "Second"})
	s.Press("Control+Enter")
	s.See("Version 2")
	s.hasValues(t, map[string]string{"Message": ""})
	if first, second := <-received, <-received; first != "First" || second != "Second" {
		t.Errorf("the server received %q and %q", first, second)
	}
}

func TestFragmentsAndRedirects(t *testing.T) {
	t.Parallel()
	s := newSite(t, composer)
	s.Handle("POST /send", templ.Handler(view.Secret("token", "Your token", "sample-secret")))
	s.HandleFunc("POST /signout", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("HX-Redirect", "/signin")
		w.WriteHeader(http.StatusNoContent)
	})
	s.open()
	s.Click("Send")
	s.Eval(`navigator.clipboard.writeText = async (text) => { window.copied = text }; null`, nil)
	s.ClickIn("Your token", "Copy")
	s.See("Copied")
	s.holds(t, `copied === "sample-secret"`)
	s.Click("Sign out")
	if got := s.URL(); got != "/signin" {
		t.Errorf("after signing out, the page is %s", got)
	}
	s.holds(t, `!sessionStorage.getItem("htmx-history-cache") && localStorage.length === 0`)
}

func TestShortcutsLeaveTypingAlone(t *testing.T) {
	t.Parallel()
	s := newSite(t, composer)
	s.Handle("GET /search", templ.Handler(view.Standalone("Search", "")))
	s.Handle("GET /threads/new", templ.Handler(view.Standalone("New message", "")))
	for key, want := range map[string]string{"/": "/search", "c": "/threads/new"} {
		s.Go("/")
		s.Fill("Message", "")
		s.Press(key)
		s.hasValues(t, map[string]string{"Message": key})
		s.Press("Tab")
		s.Press(key)
		if got := s.URL(); got != want {
			t.Errorf("%s leads to %s, want %s", key, got, want)
		}
	}
}

func TestKeyboardDoesNotChooseBetweenButtons(t *testing.T) {
	t.Parallel()
	s := newSite(t, func(int) templ.Component {
		return in(view.Form("/decide", nil),
			view.TextArea(view.Field{Label: "Reason", Name: "reason"}), view.Submit("Approve", "primary"), view.Submit("Reject", "danger"))
	})
	s.HandleFunc("POST /decide", func(http.ResponseWriter, *http.Request) { t.Error("the form was sent") })
	s.Go("/")
	s.Fill("Reason", "Not yet")
	s.Press("Control+Enter")
}
