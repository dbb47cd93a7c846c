package search

import (
	"slices"
	"unicode"
)

// A word is cut into parts where its case changes, as in getUserName, before a number, as in sha256,
// and where formatting stood in it.
const (
	// mostParts is how many neighbouring parts can be found together, short of the whole word.
	mostParts = 3
	// A longer word is data, such as base64, and not a name.
	longestName = 80
	// fewestBeforeNumber keeps v2 and x86 whole.
	fewestBeforeNumber = 3
	// shortID is the length to which Git shortens a commit's id.
	shortID = 7
	// longestID is that of a SHA-512.
	longestID = 128
)

type letterCase byte

const (
	noLetter letterCase = iota
	lower
	upper
	digit
	caseless
)

func caseOf(r rune) letterCase {
	switch {
	case unicode.IsLower(r):
		return lower
	case unicode.IsUpper(r):
		return upper
	case unicode.IsDigit(r):
		return digit
	}
	return caseless
}

// cutter finds the cuts in the word that is being folded. Places are offsets in the folded text.
type cutter struct {
	last, beforeLast letterCase
	lastAt, partAt   int
	// formatted is set if formatting has come since the last letter.
	formatted bool
	// nameCuts hold only if the word turns out to be a name.
	nameCuts, formatCuts []int
}

func (c *cutter) addLetter(at int, this letterCase) {
	switch {
	case c.last == noLetter:
		c.partAt = at
	case c.formatted:
		c.formatCuts, c.partAt, c.last = append(c.formatCuts, at), at, noLetter
	case this == upper && (c.last == lower || c.last == digit),
		this == digit && c.last != digit && at-c.partAt >= fewestBeforeNumber:
		c.nameCuts, c.partAt = append(c.nameCuts, at), at
	case this == lower && c.last == upper && c.beforeLast == upper: // HTTPServer
		c.nameCuts, c.partAt = append(c.nameCuts, c.lastAt), c.lastAt
	}
	c.beforeLast, c.last, c.lastAt, c.formatted = c.last, this, at, false
}

// endWord appends the word's cuts to cuts.
func (c *cutter) endWord(cuts []int, word []byte) []int {
	c.last, c.formatted = noLetter, false
	if len(c.nameCuts)+len(c.formatCuts) == 0 {
		return cuts
	}
	earlier := len(cuts)
	if len(word) <= longestName && !isID(word) {
		cuts = append(cuts, c.nameCuts...)
	}
	cuts = append(cuts, c.formatCuts...)
	slices.Sort(cuts[earlier:])
	c.nameCuts, c.formatCuts = c.nameCuts[:0], c.formatCuts[:0]
	return cuts
}

// isID reports whether a folded word could be a commit's id, or another hash. A plain number is not one.
func isID[Text string | []byte](word Text) bool {
	if len(word) < shortID || len(word) > longestID {
		return false
	}
	hasLetter := false
	for i := range len(word) {
		if c := word[i]; 'a' <= c && c <= 'f' {
			hasLetter = true
		} else if !isDigit(c) {
			return false
		}
	}
	return hasLetter
}
