// Package plaintext checks the text that people and agents write. Text is kept as written or
// refused with the reason; it is never repaired or cut short.
package plaintext

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"parley/internal/refusal"
)

// Line checks a one-line text of at most limit characters, and drops the space round it.
func Line(what, text string, limit int) (string, error) {
	text = strings.TrimSpace(text)
	if length := utf8.RuneCountInString(text); length > limit {
		return "", refusal.New(refusal.TooLarge, "The %s has %d characters, and the limit is %d.", what, length, limit).Then("Shorten it.")
	}
	if strings.ContainsFunc(text, func(r rune) bool { return unicode.IsControl(r) && r != '\t' }) {
		return "", refusal.New(refusal.Invalid, "The %s must be one line, without control characters.", what)
	}
	return text, wellFormed(what, text)
}

// Block checks a text of at most limit bytes.
func Block(what, text string, limit int) error {
	if len(text) > limit {
		return refusal.New(refusal.TooLarge, "The %s has %d bytes, and the limit is %d (%d KiB).", what, len(text), limit, limit>>10).
			Then("Shorten it, or send the long part as an attachment.")
	}
	return wellFormed(what, text)
}

func wellFormed(what, text string) error {
	if !utf8.ValidString(text) {
		return refusal.New(refusal.Invalid, "The %s is not valid UTF-8.", what)
	}
	return nil
}
