package search

import (
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Folded text has no case or accents, and each word in it stands between these two bytes.
// Punctuation and the characters of unspaced scripts stand bare. Finding whole words, compounds
// and runs of unspaced text is then one plain substring search.
const (
	wordStart = '\x01'
	wordEnd   = '\x02'
)

// folder builds folded text.
type folder struct {
	folded []byte
	// cuts are the offsets in folded at which a part of a word starts, other than its first, in order.
	cuts   []int
	cutter cutter
	inWord bool
	wordAt int
	// keepsFormatting takes colour codes and Markdown's marks for punctuation.
	keepsFormatting bool
	// halfFlag is set between the two regional indicators that make a flag.
	halfFlag bool
	// origins holds, if tracing, the range of the original text that each folded byte came from.
	origins [][2]int
	tracing bool
	scratch []byte
}

// fold joins texts with spaces, so that nothing matches across two of them.
func fold(texts ...string) *folder {
	size := 0
	for _, text := range texts {
		size += len(text)*3/2 + 4
	}
	f := &folder{folded: make([]byte, 0, size)}
	for _, text := range texts {
		f.addText(text)
		f.folded = append(f.folded, ' ')
	}
	return f
}

func (f *folder) addText(text string) {
	for at := 0; at < len(text); {
		start := at
		switch c := text[at]; {
		case c >= utf8.RuneSelf:
			at += f.addSegment(text[at:])
		case asciiWord[c] != 0:
			at = f.addASCII(text, at)
		case c == ' ':
			f.closeWord()
			f.folded = append(f.folded, c)
			at++
		default:
			size, isFormatting := f.formatting(text, at)
			if isFormatting && !f.keepsFormatting {
				f.cutter.formatted = true
				at += size
				continue
			} else if c == escape {
				size = 1
			}
			f.closeWord()
			for range size {
				f.folded = append(f.folded, max(c, ' '))
			}
			at += size
		}
		if f.tracing {
			f.trace(start, at)
		}
	}
	f.closeWord()
	if f.tracing {
		f.trace(len(text), len(text))
	}
}

// addASCII folds the letter or digit at text[at], or a run of small letters, and returns where that ends.
func (f *folder) addASCII(text string, at int) int {
	f.openWord()
	c, this := text[at], upper
	switch {
	case isDigit(c):
		this = digit
	case c == 's' && f.cutter.last == upper && f.cutter.beforeLast == upper && (at+1 == len(text) || !isSmall(text[at+1])):
		// It belongs to the capitals, as in getURLs.
	case isSmall(c):
		this = lower
	}
	f.cutter.addLetter(len(f.folded), this)
	f.folded = append(f.folded, asciiWord[c])
	end := at + 1
	if this == lower && !f.tracing { // no cut comes between small letters
		for end < len(text) && isSmall(text[end]) {
			end++
		}
		f.folded = append(f.folded, text[at+1:end]...)
	}
	return end
}

func isSmall(c byte) bool { return 'a' <= c && c <= 'z' }

// trace records that whatever was just folded came from text[start:end].
func (f *folder) trace(start, end int) {
	known := len(f.origins)
	switch {
	case known == 0:
	case known == len(f.folded): // A dropped accent belongs to the letter before it.
		f.origins[known-1][1] = end
	case f.folded[known] == wordEnd: // So does the end of a word.
		f.origins = append(f.origins, f.origins[known-1])
	}
	for len(f.origins) < len(f.folded) {
		f.origins = append(f.origins, [2]int{start, end})
	}
}

// addSegment folds the first character of text with its combining marks, and returns their length.
func (f *folder) addSegment(text string) int {
	first, size := utf8.DecodeRuneInString(text)
	if first == utf8.RuneError {
		f.addRune(' ')
		return size
	}
	size = max(size, norm.NFKC.NextBoundaryInString(text, true))
	if norm.NFKC.QuickSpanString(text[:size]) == size {
		for _, r := range text[:size] {
			f.addRune(r)
		}
		return size
	}
	// A sign that is spelled out, such as ™ or ½, does not run into the word beside it.
	apart := unicode.In(first, unicode.So, unicode.No)
	if apart {
		f.closeWord()
	}
	f.scratch = norm.NFKC.AppendString(f.scratch[:0], text[:size])
	for _, r := range string(f.scratch) {
		f.addRune(r)
	}
	if apart {
		f.closeWord()
	}
	return size
}

func (f *folder) addRune(r rune) {
	switch classify(r) {
	case ignored:
	case letter:
		f.openWord()
		f.cutter.addLetter(len(f.folded), caseOf(r))
		f.folded = appendPlainLetter(f.folded, r)
	case symbol:
		indicator := unicode.Is(unicode.Regional_Indicator, r)
		if !indicator || !f.halfFlag {
			f.closeWord()
			f.openWord()
		}
		f.folded = utf8.AppendRune(f.folded, r)
		if f.halfFlag = indicator && !f.halfFlag; !f.halfFlag {
			f.closeWord()
		}
	case unspaced:
		f.closeWord()
		f.folded = utf8.AppendRune(f.folded, r)
	case punctuation:
		f.closeWord()
		f.folded = append(f.folded, plainPunctuation(r))
	}
}

func (f *folder) openWord() {
	if f.halfFlag {
		f.closeWord()
	}
	if !f.inWord {
		f.folded, f.inWord = append(f.folded, wordStart), true
		f.wordAt = len(f.folded)
	}
}

func (f *folder) closeWord() {
	if f.inWord {
		f.cuts = f.cutter.endWord(f.cuts, f.folded[f.wordAt:])
		f.folded, f.inWord, f.halfFlag = append(f.folded, wordEnd), false, false
	}
}
