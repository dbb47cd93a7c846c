package page

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/google/uuid"

	"parley/internal/core/message"
	"parley/internal/core/screen"
	"parley/internal/core/task"
	"parley/internal/owner/queue"
	"parley/internal/transport/web/view"
)

// Folders are the tabs of the list of conversations.
var Folders = []string{"inbox", "sent", "archive", "trash"}

// ThreadList is one page of a folder.
type ThreadList struct {
	message.ThreadList
	Me, Folder, Agent, After string
	Agents                   []string
}

func (l ThreadList) link(folder, after string) string {
	if folder == "inbox" {
		folder = ""
	}
	return withQuery("/threads", "folder", folder, "agent", l.Agent, "after", after)
}

func (l ThreadList) tabs() (tabs []view.Tab) {
	for _, folder := range Folders {
		tabs = append(tabs, view.Tab{Label: strings.ToUpper(folder[:1]) + folder[1:], Href: l.link(folder, ""), Current: folder == l.Folder})
	}
	return tabs
}

func (l ThreadList) filters() []view.Option {
	options := []view.Option{{Label: "You and all your agents"}, {Value: l.Me, Label: "Only you"}}
	for _, agent := range l.Agents {
		options = append(options, view.Option{Value: agent, Label: agent})
	}
	return options
}

// Conversation is a thread as its page shows it.
type Conversation struct {
	Tasks map[uuid.UUID]task.Card // by the message that opened each
	message.Window
	Me    string
	Holds map[uuid.UUID]queue.Hold

	Pinned map[uuid.UUID]bool
	Muted  bool
}

func (c Conversation) title() string {
	return threadTitle(c.Thread, c.Heading, c.Me)
}

// threadTitle names a thread, in its row and on its page.
// With no subject, a direct one goes by who is in it and a project's by its first words.
func threadTitle(t message.Thread, heading message.Message, me string) string {
	if heading.Subject != "" || t.Project == "" {
		return cmp.Or(screen.Reveal(heading.Subject), companyIn(t, me))
	}
	const titleChars = 60
	words := Excerpt(heading)
	if start := fmt.Sprintf("%.*s", titleChars, words); start != words {
		words = strings.TrimSpace(start) + "…"
	}
	return cmp.Or(words, "No subject")
}

// untitled names a thread that has no subject, given some of its messages.
func untitled(t message.Thread, messages []message.Message, me string) string {
	if len(messages) == 0 {
		return companyIn(t, me)
	}
	return threadTitle(t, messages[0], me)
}

// newCount words how much has been written that is not addressed to the reader.
func newCount(n int) string {
	if n >= message.MaxThreadUnread {
		return fmt.Sprintf("%d+ new", message.MaxThreadUnread-1)
	}
	return fmt.Sprintf("%d new", n)
}

// repeatsTitle holds for a subject that the top of the page already shows whole.
func (c Conversation) repeatsTitle(m message.Message) bool {
	const fitsOnAPhone = 40
	return m.ID == c.Thread.Opening && len(m.Subject) <= fitsOnAPhone && !awaitsDecision(m)
}

// subjectOr is the first subject among messages.
func subjectOr(messages []message.Message, otherwise string) string {
	for _, m := range messages {
		if m.Subject != "" {
			return screen.Reveal(m.Subject)
		}
	}
	return otherwise
}

func othersIn(t message.Thread, me string) []string {
	return slices.DeleteFunc(slices.Clone(t.Parties), func(party string) bool { return party == me })
}

// companyIn names a thread's project, or the first few of the others in it.
func companyIn(t message.Thread, me string) string {
	const named = 3
	others := othersIn(t, me)
	if len(others) > named+1 {
		others = append(others[:named], fmt.Sprintf("%d others", len(others)-named))
	}
	return cmp.Or(t.Project, inWords(others), "Notes to yourself")
}

// faceOf is whose picture stands for a thread: the last to write, unless that is the reader.
func faceOf(s message.Summary, me string) string {
	if others := othersIn(s.Thread, me); s.Last.Label.Author == me && len(others) > 0 {
		return others[0]
	}
	return s.Last.Label.Author
}
