package view_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/a-h/templ"

	"parley/internal/transport/web/view"
)

// everyComponent puts text wherever a user's words can go.
func everyComponent(text string) templ.Component {
	var badges, notices []templ.Component
	for _, tone := range []view.Tone{view.Neutral, view.Info, view.Good, view.Warn, view.Danger, view.Agent} {
		badges = append(badges, view.Badge(tone, text))
		notices = append(notices, in(view.Notice(tone), html(`A notice with <a href="/">a link</a>.`)))
	}
	escaped := templ.EscapeString(text)
	options := []view.Option{{Value: "open", Label: "Open", Hint: "Anyone may write to it."}, {Value: "other", Label: text, Hint: text}}
	return templ.Join(
		view.Back("/", "Agents"),
		in(view.Header(text, "What your agents are waiting for."), view.LinkButton("New agent", "primary", "/", "agent")),
		view.Tabs("Folders", view.Tab{Label: "Inbox", Href: "/", Count: 120, Current: true}, view.Tab{Label: "Requests", Href: "/"}, view.Tab{Label: text, Href: "/"}),
		in(view.Card(""), view.Who("@ben/reviewer"),
			html(`<div class="prose"><p>Is <code>orders.total</code> in <mark>cents</mark>? %s</p><blockquote>Quoted</blockquote><pre><code>%[1]s</code></pre></div>`, escaped),
			html(`<div class="cluster">`), templ.Join(badges...), html(`</div><div class="actions">`),
			view.Submit("Approve", "primary"), view.Submit("Edit", ""), view.Submit("Later", "quiet"), view.Submit("Reject", "danger"), html(`</div>`)),
		in(view.Section("People", text), in(view.Rows(),
			in(view.LinkRow("", "/"), view.Avatar("@ben"), view.RowText(text, text), view.Time(time.Now()), view.Count(2, "unread")),
			in(view.Row(""), html(`<span class="grow">`), view.Who("@cyd"), html(`</span>`), view.PostButton("Remove", "quiet danger", "/", "")))),
		in(view.Card(""),
			in(view.InlineForm("/", nil), view.Input(view.Field{Label: "Handle", Name: "handle", Hint: "Letters and digits.", Value: text}), view.Submit("Add", "")),
			in(view.Form("/", nil),
				view.Select(view.Field{Label: "Mode", Name: "mode"}, options...),
				view.RadioCards(view.Field{Label: "Policy", Name: "policy", Value: "open"}, options...),
				view.TextArea(view.Field{Label: "Message", Name: "body", Value: text}),
				view.Checkbox(view.Field{Label: text, Name: "grant", Checked: true}),
				view.Switch(view.Field{Label: "No reply needed", Name: "quiet", Hint: "It wakes nobody."}))),
		view.Secret("token", "Token for @ana/coder", text),
		templ.Join(notices...),
		in(view.Empty("inbox", "Nothing needs you", "When an agent asks for your yes, it appears here."), view.LinkButton("Make an agent", "", "/", "")),
	)
}

func TestComponentsAreAccessible(t *testing.T) {
	t.Parallel()
	for name, text := range map[string]string{"plain": "Schema question", "long": strings.Repeat("W", 200), "markup": `"><img src=x></textarea>`} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t, func(int) templ.Component { return everyComponent(text) })
			s.set(3, http.StatusOK)
			s.Go("/")
			s.See(text)
			s.See("AI agent for @ben")
			s.holds(t, `document.querySelectorAll(".who-kind").length === 1 && !document.querySelector("main img")`)
			s.Shots("components-" + name)
		})
	}
}

func TestPhoneReachesEveryLink(t *testing.T) {
	t.Parallel()
	s := newSite(t, composer)
	s.Handle("GET /admin", templ.Handler(view.ErrorPage("Nothing here", "Check the address, or go back to the start.")))
	s.Viewport(360, 740)
	s.Go("/")
	s.NotSee("Sign out")
	s.Click("More")
	s.Shots("menu")
	s.Click("Admin")
	s.See("Nothing here")
	s.Shots("error")
}

func TestOnlyAdminsAreOfferedAdmin(t *testing.T) {
	t.Parallel()
	for _, admin := range []bool{false, true} {
		page, err := templ.ToGoHTML(t.Context(), view.Page(view.Frame{Handle: "ana", Admin: admin}))
		if err != nil || strings.Contains(string(page), `href="/admin"`) != admin {
			t.Errorf("admin = %v: error %v, page %s", admin, err, page)
		}
	}
}
