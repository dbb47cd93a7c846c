package search

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// asciiGist maps each ASCII character to its lower case, or to zero if a gist leaves it out.
var asciiGist = func() (table [utf8.RuneSelf]byte) {
	for r := range rune(utf8.RuneSelf) {
		if inGist(r) {
			table[r] = byte(unicode.ToLower(r))
		}
	}
	return table
}()

// Gist returns text without case, spacing, punctuation or invisible characters. Two messages with
// the same gist say the same words. Accents, symbols and emoji stay, since they change the meaning.
func Gist(text string) []byte {
	gist, kept := make([]byte, len(text)), 0
	for at := range len(text) {
		if text[at] >= utf8.RuneSelf {
			return unicodeGist(text)
		}
		c := asciiGist[text[at]]
		if gist[kept] = c; c != 0 { // compiles to no branch, which each word's end would mispredict
			kept++
		}
	}
	return gist[:kept]
}

func unicodeGist(text string) []byte {
	keep := func(r rune) rune {
		if r < utf8.RuneSelf && asciiGist[r] != 0 || r >= utf8.RuneSelf && inGist(r) {
			return r
		}
		return -1
	}
	// Filtering first lets a letter meet its accent; again after, because normalising can add spaces.
	text = norm.NFKC.String(strings.Map(keep, text))
	return []byte(strings.Map(keep, norm.NFC.String(cases.Fold().String(text))))
}

func inGist(r rune) bool {
	const blankBraille = '\u2800'
	return r != '`' && r != '~' && r != blankBraille && !unicode.In(r, unicode.P, unicode.Z, unicode.Cc, invisible)
}
