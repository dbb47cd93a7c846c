// Package view holds the page shells and the components that every page shares.
// It knows nothing of the database: callers pass in plain values.
package view

import (
	"fmt"
	"hash/crc32"
	"strconv"
	"strings"
	"unicode"

	"github.com/a-h/templ"

	"parley/internal/input/address"
)

//go:generate go tool templ generate

// Frame is what the signed-in shell needs to know.
type Frame struct {
	// Section marks the current navigation link: needs, threads, agents,
	// people, projects, search, reach, activity, settings or admin.
	Title, Section, CSRF, Handle string
	Admin                        bool
	NeedsYou, Unread             int
}

func (f Frame) title() string {
	if f.NeedsYou > 0 {
		return fmt.Sprintf("(%s) %s", shortCount(f.NeedsYou), f.Title)
	}
	return f.Title
}

func (f Frame) address() string { return "@" + strings.TrimPrefix(f.Handle, "@") }

// Attrs are extra HTML attributes.
type Attrs = templ.Attributes

// Tone is the colour of a badge or notice.
type Tone string

// The tones. Agent is kept for what an agent wrote or is.
const (
	Neutral Tone = "tone-neutral"
	Info    Tone = "tone-info"
	Good    Tone = "tone-good"
	Warn    Tone = "tone-warn"
	Danger  Tone = "tone-danger"
	Agent   Tone = "tone-agent"
)

func (t Tone) icon() string {
	switch t {
	case Good:
		return "check"
	case Warn, Danger:
		return "alert"
	case Agent:
		return "agent"
	default:
		return "info"
	}
}

// Tab is one link in a row of tabs.
type Tab struct {
	Label, Href string
	Count       int
	Current     bool
}

// Field describes a form control. Give it an ID if its Name occurs twice on a page.
type Field struct {
	Label, Name, Value, Hint, Type, Placeholder, ID string
	Required, Checked, HideLabel                    bool
	Attrs                                           Attrs
}

func (f Field) id() string {
	if f.ID != "" {
		return f.ID
	}
	return "field-" + f.Name
}

func (f Field) attrs() Attrs {
	return Attrs{
		"id":               f.id(),
		"name":             f.Name,
		"required":         f.Required,
		"placeholder":      templ.KV(f.Placeholder, f.Placeholder != ""),
		"aria-describedby": templ.KV(f.id()+"-hint", f.Hint != ""),
	}
}

// Option is one choice of a select or of radio cards. Only the cards show its Hint.
type Option struct{ Value, Label, Hint string }

func optionalID(id string) Attrs { return Attrs{"id": templ.KV(id, id != "")} }

func current(is bool) Attrs { return Attrs{"aria-current": templ.KV("page", is)} }

func shortCount(n int) string {
	if n > 99 {
		return "99+"
	}
	return strconv.Itoa(n)
}

// ownerOf returns "@ana" for the agent "@ana/coder", and false for a person.
func ownerOf(party string) (string, bool) {
	return "@" + strings.TrimPrefix(address.Owner(party), "@"), strings.Contains(party, "/")
}

func initial(address string) string {
	return strings.ToUpper(fmt.Sprintf("%.1s", strings.TrimPrefix(address, "@")))
}

// monogram tells "code-review" (cr) from "coder" (co), and "bot1" from "bot2".
func monogram(agent string) string {
	_, handle, _ := strings.Cut(agent, "/")
	handle, _, _ = strings.Cut(handle, "@")
	words := strings.FieldsFunc(handle, func(r rune) bool { return r == '-' })
	switch {
	case len(handle) > 1 && unicode.IsDigit(rune(handle[len(handle)-1])):
		return handle[:1] + handle[len(handle)-1:]
	case len(words) > 1:
		return words[0][:1] + words[len(words)-1][:1]
	}
	return fmt.Sprintf("%.2s", handle)
}

// How many of who.css's hues each kind draws from.
const personHues, agentHues = 6, 9

func hue(address string, hues uint32) string {
	return fmt.Sprintf("hue-%d", crc32.ChecksumIEEE([]byte(address))%hues)
}
