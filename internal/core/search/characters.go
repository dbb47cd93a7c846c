package search

import (
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
	"golang.org/x/text/unicode/rangetable"
)

// class is the part that a character plays in folded text.
type class int

const (
	ignored     class = iota // accents, skin tones and invisible characters
	letter                   // part of a word
	unspaced                 // of a script in which a word can start anywhere
	symbol                   // a word by itself, such as an emoji
	punctuation              // spaces included
)

// asciiWord maps ASCII letters and digits to their lower case, and every other byte to zero.
var asciiWord = func() (table [256]byte) {
	for _, c := range "abcdefghijklmnopqrstuvwxyz0123456789" {
		table[c], table[unicode.ToUpper(c)] = byte(c), byte(c)
	}
	return table
}()

var (
	invisible = rangetable.Merge(unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)

	// accents are the marks that writers leave out at will. The vowel signs of Indic and
	// South-East Asian scripts and the voicing marks of kana make different words, so they stay.
	accents = &unicode.RangeTable{R16: []unicode.Range16{
		{Lo: 0x0300, Hi: 0x036f, Stride: 1},
		{Lo: 0x0591, Hi: 0x05bd, Stride: 1}, // Hebrew points
		{Lo: 0x05bf, Hi: 0x05c1, Stride: 2},
		{Lo: 0x05c2, Hi: 0x05c4, Stride: 2},
		{Lo: 0x05c5, Hi: 0x05c7, Stride: 2},
		{Lo: 0x0610, Hi: 0x061a, Stride: 1}, // Arabic vowel marks, and the stretching stroke
		{Lo: 0x0640, Hi: 0x0640, Stride: 1},
		{Lo: 0x064b, Hi: 0x065f, Stride: 1},
		{Lo: 0x0670, Hi: 0x0670, Stride: 1},
		{Lo: 0x1ab0, Hi: 0x1aff, Stride: 1},
		{Lo: 0x1dc0, Hi: 0x1dff, Stride: 1},
		{Lo: 0x20d0, Hi: 0x20ff, Stride: 1},
		{Lo: 0xfe20, Hi: 0xfe2f, Stride: 1},
	}}

	skinTones    = rangetable.New(0x1f3fb, 0x1f3fc, 0x1f3fd, 0x1f3fe, 0x1f3ff)
	ignoredRunes = rangetable.Merge(invisible, accents, skinTones)
	wordRunes    = rangetable.Merge(unicode.L, unicode.M, unicode.N)

	unspacedScripts = rangetable.Merge(
		unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Bopomofo, unicode.Hangul,
		unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar,
		rangetable.New('ー', '〆', '\u3099', '\u309a'),
	)
)

const modifierApostrophe = 'ʼ'

func classify(r rune) class {
	switch {
	case unicode.Is(ignoredRunes, r):
		return ignored
	case r == modifierApostrophe || r == utf8.RuneError:
		return punctuation
	case unicode.Is(wordRunes, r):
		if unicode.Is(unspacedScripts, r) {
			return unspaced
		}
		return letter
	case r >= utf8.RuneSelf && unicode.In(r, unicode.So, unicode.Sm, unicode.Sc, unicode.Cn):
		// Unassigned code points count, since most are emoji newer than Go's tables.
		return symbol
	}
	return punctuation
}

// spellings covers the letters that Unicode does not take apart into a base and an accent.
var spellings = map[rune]string{
	'ß': "ss", 'æ': "ae", 'œ': "oe", 'þ': "th", 'ø': "o", 'ł': "l", 'đ': "d", 'ð': "d", 'ħ': "h", 'ŧ': "t",
}

// appendPlainLetter appends r without its case or accents.
func appendPlainLetter(folded []byte, r rune) []byte {
	parts := norm.NFD.PropertiesString(string(r)).Decomposition()
	if last, _ := utf8.DecodeLastRune(parts); unicode.Is(accents, last) {
		r, _ = utf8.DecodeRune(parts)
	}
	// Going through upper case joins the final sigma and the dotless i with their siblings.
	r = unicode.ToLower(unicode.ToUpper(r))
	if spelling, ok := spellings[r]; ok {
		return append(folded, spelling...)
	}
	return utf8.AppendRune(folded, r)
}

// plainPunctuation gives the ASCII character that someone would type for r, or a space.
func plainPunctuation(r rune) byte {
	switch {
	case r < utf8.RuneSelf:
		return max(byte(r), ' ') //nolint:gosec // r is ASCII.
	case r == '’' || r == '‘' || r == modifierApostrophe:
		return '\''
	case r == '‐' || r == '–':
		return '-'
	}
	return ' '
}
