package screen

import "strings"

// charset is a set of bytes.
type charset [256]bool

const (
	digits  = "0123456789"
	uppers  = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	lowers  = "abcdefghijklmnopqrstuvwxyz"
	letters = uppers + lowers
)

var (
	digit  = setOf(digits)
	upper  = setOf(uppers)
	letter = setOf(letters)
	alnum  = setOf(letters + digits)
	space  = setOf(" \t\r\n\v\f")
)

func setOf(members string) *charset {
	var set charset
	for i := range len(members) {
		set[members[i]] = true
	}
	return &set
}

// allBut is every byte but the ASCII controls, the space and those given.
func allBut(excluded string) *charset {
	set := setOf(excluded)
	for c := range set {
		set[c] = c > ' ' && !set[c]
	}
	return set
}

// span is how many bytes at the start of text are in the set.
func (set *charset) span(text string) int {
	for i := range len(text) {
		if !set[text[i]] {
			return i
		}
	}
	return len(text)
}

// prefix is the start of text that is in the set.
func (set *charset) prefix(text string) string { return text[:set.span(text)] }

// at reports whether text has a byte of the set at i, which may be out of range.
func (set *charset) at(text string, i int) bool { return i >= 0 && i < len(text) && set[text[i]] }

func lower(c byte) byte {
	if c-'A' < 26 {
		return c + 'a' - 'A'
	}
	return c
}

// startsWith reports whether text starts, in any letter case, with a lower-case prefix.
func startsWith(text, prefix string) bool {
	if len(text) < len(prefix) {
		return false
	}
	for i := range len(prefix) {
		if lower(text[i]) != prefix[i] {
			return false
		}
	}
	return true
}

func endsWith(text, suffix string) bool {
	return len(text) >= len(suffix) && startsWith(text[len(text)-len(suffix):], suffix)
}

// wordList finds lower-case words in text of any case, trying only those whose outer letters fit.
type wordList struct {
	byFirst, byLast [32][]string
	heads, tails    [32]uint32 // for each outer letter, a bit for each letter that may be next to it
}

func listOf(words string) *wordList {
	var list wordList
	for word := range strings.FieldsSeq(words) {
		first, last := word[0]%32, word[len(word)-1]%32
		list.byFirst[first] = append(list.byFirst[first], word)
		list.byLast[last] = append(list.byLast[last], word)
		list.heads[first] |= 1 << (word[1] % 32)
		list.tails[last] |= 1 << (word[len(word)-2] % 32)
	}
	return &list
}

func (list *wordList) mayStart(text string) bool {
	return len(text) > 1 && list.heads[text[0]%32]&(1<<(text[1]%32)) != 0
}

// starting is the first word of the list that text starts with, or "".
func (list *wordList) starting(text string) string {
	if list.mayStart(text) {
		for _, word := range list.byFirst[text[0]%32] {
			if len(word) <= len(text) && word[len(word)-1]%32 == text[len(word)-1]%32 && startsWith(text, word) {
				return word
			}
		}
	}
	return ""
}

// ending is the first word of the list that text ends with, or "".
func (list *wordList) ending(text string) string {
	if n := len(text); n > 1 && list.tails[text[n-1]%32]&(1<<(text[n-2]%32)) != 0 {
		for _, word := range list.byLast[text[n-1]%32] {
			if endsWith(text, word) {
				return word
			}
		}
	}
	return ""
}

func (list *wordList) has(text string) bool {
	if list.mayStart(text) {
		for _, word := range list.byFirst[text[0]%32] {
			if len(word) == len(text) && startsWith(text, word) {
				return true
			}
		}
	}
	return false
}

func (list *wordList) within(text string) bool {
	for ; text != ""; text = text[1:] {
		if list.mayStart(text) && list.starting(text) != "" {
			return true
		}
	}
	return false
}
