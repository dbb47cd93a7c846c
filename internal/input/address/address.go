// Package address reads the names of people, agents, sessions and projects as they are really
// typed, and gives each one spelling.
package address

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"parley/internal/refusal"
)

const (
	maxHandle      = 32
	maxSessionName = 64
	maxQuoted      = 40
	homeProject    = "home"
)

// Address names a person, one of their agents, or one session of that agent. Host is empty on this server.
type Address struct{ Person, Agent, Session, Host string }

// String gives "@ben", "@ben/reviewer" or "@ben/reviewer@example.org". It leaves out the session,
// whose name is private to its account.
func (a Address) String() string {
	name := "@" + a.Person
	if a.Agent != "" {
		name += "/" + a.Agent
	}
	if a.Host != "" {
		name += "@" + a.Host
	}
	return name
}

// Parse reads "@ben", "@ben/reviewer", "@ben/reviewer@example.org" or "@ana/coder#api", in any case, with or without the @.
func Parse(text string) (Address, error) {
	name, session, hasSession := strings.Cut(text, "#")
	name, host, hasHost := cutHost(name)
	person, agent, hasAgent := strings.Cut(name, "/")
	parsed := Address{Person: cleanHandle(person), Agent: cleanHandle(agent)}
	if !isHandle(parsed.Person) || (hasAgent || hasSession) && !isHandle(parsed.Agent) {
		return Address{}, refusal.New(refusal.Invalid, "%s is not an address.", quote(text)).
			Then("Write a person as @ben, an agent as @ben/reviewer, or a session of your own account as @ana/coder#api.")
	}
	if hasHost {
		if parsed.Host = cleanHost(host); parsed.Host == "" || hasSession {
			return Address{}, refusal.New(refusal.Invalid, "%s is not an address.", quote(text)).
				Then("Write someone on another server as @ben@example.org or @ben/reviewer@example.org, with no session.")
		}
	}
	if hasSession {
		var err error
		if parsed.Session, err = SessionName(session); err != nil {
			return Address{}, err
		}
	}
	return parsed, nil
}

// ParseProject gives a project's name as "ana/launch", or "home" for the caller's own home project.
func ParseProject(text string) (string, error) {
	owner, project, hasOwner := strings.Cut(strings.TrimPrefix(strings.TrimSpace(text), "#"), "/")
	owner, project = cleanHandle(owner), cleanHandle(project)
	if !hasOwner && owner == homeProject {
		return homeProject, nil
	}
	if !isHandle(owner) || !isHandle(project) {
		return "", refusal.New(refusal.Invalid, "%s is not a project's name.", quote(text)).
			Then("Write its owner and its handle, as in ana/launch, or home for your own home project.")
	}
	return owner + "/" + project, nil
}

// Handle gives the stored form of an agent's or a project's handle.
func Handle(text string) (string, error) {
	handle := cleanHandle(text)
	if !isHandle(handle) {
		return "", refusal.New(refusal.Invalid, "%s is not a handle.", quote(text)).
			Then("Use 1 to %d ASCII letters, digits and hyphens.", maxHandle)
	}
	return handle, nil
}

// SessionName gives the stored form of a session's name, which is often a working folder's.
func SessionName(text string) (string, error) {
	text = strings.TrimSpace(text)
	if !utf8.ValidString(text) || strings.ContainsFunc(text, isUnseen) {
		return "", refusal.New(refusal.Invalid, "The session name %s has a control, invisible or broken character in it.", quote(text))
	}
	// File systems differ on whether an accent is stored apart from its letter.
	name := norm.NFC.String(strings.ToLower(norm.NFC.String(text)))
	if name == "" || utf8.RuneCountInString(name) > maxSessionName {
		return "", refusal.New(refusal.Invalid, "A session name is 1 to %d characters long, and %s is not.", maxSessionName, quote(text))
	}
	return name, nil
}

func isUnseen(r rune) bool {
	return !unicode.IsPrint(r) || unicode.Is(unicode.Other_Default_Ignorable_Code_Point, r) ||
		unicode.Is(unicode.Variation_Selector, r) || r == '\u2800'
}

// cleanHandle lower-cases ASCII only, so that the Kelvin sign cannot turn into a k.
func cleanHandle(text string) string {
	return strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return unicode.ToLower(r)
		}
		return r
	}, strings.TrimPrefix(strings.TrimSpace(text), "@"))
}

func isHandle(text string) bool {
	return text != "" && len(text) <= maxHandle && strings.Trim(text, "abcdefghijklmnopqrstuvwxyz0123456789-") == ""
}

// quote shows the start of what was typed, with anything unprintable escaped.
func quote(text string) string {
	count := 0
	for at := range text {
		if count++; count > maxQuoted {
			return strconv.Quote(text[:at]) + "…"
		}
	}
	return strconv.Quote(text)
}
