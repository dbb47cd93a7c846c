package plaintext

import (
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// A file is text if it has no NUL, and at most one character in this many is broken.
const charsPerBroken = 10

// FromFile reads a file as programs save logs: UTF-8 with perhaps a stray byte, or UTF-16 with a byte order mark.
func FromFile(data []byte) (text string, isText bool) {
	decoded, _, _ := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data) // it replaces what it cannot read
	text = strings.ToValidUTF8(string(decoded), string(utf8.RuneError))
	return text, !strings.Contains(text, "\x00") && strings.Count(text, string(utf8.RuneError))*charsPerBroken <= utf8.RuneCountInString(text)
}
