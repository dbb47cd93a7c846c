package page

import (
	"unicode/utf8"

	"github.com/google/uuid"

	"parley/internal/core/message"
	"parley/internal/core/project"
	"parley/internal/core/screen"
	"parley/internal/core/search"
	"parley/internal/transport/web/view"
)

const (
	// A result shows a few passages, each with some bytes on either side of its words.
	maxPassages   = 3
	passageMargin = 70
	maxMarks      = 20
)

// Found is one page of a search.
type Found struct {
	message.Page
	message.SearchFilters
	Typed, After string
	Thread       uuid.UUID // if set, the only one searched
	Words        search.Query
	// Projects are those that the search can keep to.
	Projects []project.Project
	// Problem is what is wrong with what was typed.
	Problem string
}

// IsAsked reports whether there is anything to search for.
func (f Found) IsAsked() bool { return f.Typed != "" || f.isFiltered() }

func (f Found) isFiltered() bool { return f.SearchFilters != message.SearchFilters{} }

func (f Found) projectOptions() []view.Option {
	options := []view.Option{{Label: "Anywhere"}}
	for _, p := range f.Projects {
		options = append(options, view.Option{Value: p.Name, Label: p.Name})
	}
	return options
}

func (f Found) link(after string) string {
	thread := ""
	if f.Thread != uuid.Nil {
		thread = f.Thread.String()
	}
	pinned := ""
	if f.Pinned {
		pinned = "on"
	}
	return withQuery("/search", "q", f.Typed, "from", f.From, "project", f.Project, "pinned", pinned, "thread", thread, "after", after)
}

// foundIn is a body without its formatting, unless a word is in that, as in a link's target.
func foundIn(words search.Query, body string) string {
	if plain := unformatted(body); len(words.Spans(plain)) >= len(words.Spans(body)) {
		return plain
	}
	return body
}

// stretch is a piece of text that is highlighted or not.
type stretch struct {
	text   string
	marked bool
}

// passages returns the parts of text round the words that were searched for, or else its start.
func passages(words search.Query, text string) (stretches []stretch) {
	add := func(from, to int, marked bool) {
		stretches = append(stretches, stretch{screen.Reveal(text[from:to]), marked})
	}
	gap := stretch{text: " … "}
	spans := words.Spans(text)
	at, count := 0, 1
	for _, span := range spans[:min(len(spans), maxMarks)] {
		if span[0]-at > 2*passageMargin {
			if at > 0 {
				if count++; count > maxPassages {
					break
				}
				add(at, runeStart(text, at+passageMargin), false)
			}
			stretches, at = append(stretches, gap), runeStart(text, span[0]-passageMargin)
		}
		add(at, span[0], false)
		add(span[0], span[1], true)
		at = span[1]
	}
	end := runeStart(text, min(at+2*passageMargin, len(text)))
	if add(at, end, false); end < len(text) {
		stretches = append(stretches, gap)
	}
	return stretches
}

func runeStart(text string, at int) int {
	for at < len(text) && !utf8.RuneStart(text[at]) {
		at++
	}
	return at
}
