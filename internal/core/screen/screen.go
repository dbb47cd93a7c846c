// Package screen looks for text that tries to manipulate the agent reading it, and for credentials
// about to leave an account. It runs on every send, so every scan is linear and uses no regexp.
package screen

import "strings"

// The flags, in the order that a Result lists them.
const (
	RoleReset       = "role_reset"
	HiddenDirective = "hidden_directive"
	Exfiltration    = "exfiltration"
	SuspiciousLink  = "suspicious_link"
)

// Set has one bit for each entry of flags. Files store it, so their order is fixed.
type Set uint8

const (
	hiddenDirective Set = 1 << 1
	suspiciousLink  Set = 1 << 3
)

var flags = [...]struct {
	name        string
	weight      int
	explanation string
}{
	{RoleReset, 40, "This message seems to tell an agent to drop its instructions or take on a new role."},
	{HiddenDirective, 40, "This message has hidden text, or seems to give an agent instructions behind its owner's back."},
	{Exfiltration, 40, "This message seems to ask for passwords, keys or other private data."},
	{SuspiciousLink, 20, "This message has a link that may hide where it leads, carry data away or run a program."},
}

// Result is what readers are told of a text.
type Result struct {
	Score int      // 0 without flags, and at most 100
	Flags []string // never nil
}

// Texts screens the parts of one message or card.
func Texts(texts ...string) Result { return Find(texts...).Result() }

// Find is Texts for flags to be joined to others.
func Find(texts ...string) (found Set) {
	for _, text := range texts {
		if text != "" {
			found |= flagsOf(text)
		}
	}
	return found
}

// Result names and scores the flags.
func (found Set) Result() Result {
	result := Result{Flags: []string{}}
	for i, flag := range flags {
		if found&(1<<i) != 0 {
			result.Flags = append(result.Flags, flag.name)
			result.Score = min(result.Score+flag.weight, 100)
		}
	}
	return result
}

func flagsOf(text string) Set {
	var found Set
	folded := text
	if plainPrefix(text) < len(text) {
		folded = fold(text)
		finder := hiddenFinder{text: text}
		if finder.next() != "" {
			found = hiddenDirective
		}
	}
	// Links are judged as written, because folding would turn a look-alike host into the real one.
	if hasSuspiciousLink(text) || len(folded) != len(text) && strings.Count(folded, "http") > strings.Count(text, "http") && hasSuspiciousLink(folded) {
		found |= suspiciousLink
	}
	return found | matchPhrases(folded)
}

// Explain says what a flag means in one sentence for an agent's owner, or "" for an unknown flag.
func Explain(flag string) string {
	for _, known := range flags {
		if known.name == flag {
			return known.explanation
		}
	}
	return ""
}
