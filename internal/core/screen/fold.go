package screen

import (
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// lookAlikes pairs a character with the ASCII one it can pass for, where Unicode has no
// decomposition that says so. Both cases of a Cyrillic letter fold alike, so Russian rules work.
const lookAlikes = "аaАAвbВBеeЕEкkКKмmМMнhНHоoОOрpРPсcСCтtТTуyУYхxХXіiІIјjЈJѕsЅSԁdԛqԝwһhӏlѵv" +
	"αaΑAΒBεeΕEΖZηnΗHιiΙIκkΚKΜMνvΝNοoΟOρpΡPτtΤTυuΥYχxΧXωwγyϲcϳjօoսuոnհhցg" +
	"ıiȷjɑaɡgɩiøoØOłlŁLđdĐDħhᴀaʙbᴄcᴅdᴇeꜰfɢgʜhɪiᴊjᴋkʟlᴍmɴnᴏoᴘpʀrꜱsᴛtᴜuᴠvᴡwʏyᴢz" +
	"‘'’'ʼ'“\"”\"«\"»\"‐-‑-‒-–-−-—,、,。.⁄/∕/•*\u2028\n\u2029\n\u0085\n\u2800 "

// Entries of the folding table that are not characters.
const (
	kept     = 0
	dropped  = 1
	expanded = 2
)

type foldingTable struct {
	single     [0x20000]uint16 // what each character of the first two planes becomes
	expansions map[rune]string // ligatures
}

// folding is worked out once, because normalising each message would cost more than all the rules.
var folding = sync.OnceValue(func() *foldingTable {
	table := &foldingTable{expansions: map[rune]string{}}
	alike := map[rune]rune{}
	for pairs := []rune(lookAlikes); len(pairs) > 0; pairs = pairs[2:] {
		alike[pairs[0]] = pairs[1]
	}
	for i := range rune(26) { // white letters on black circles and squares
		alike['🅐'+i], alike['🅰'+i] = 'A'+i, 'A'+i
	}
	simplify := func(r rune) rune {
		switch {
		case invisible(r) || unicode.Is(unicode.Mn, r):
			return -1
		case alike[r] != 0:
			return alike[r]
		case r < utf8.RuneSelf:
			return r
		case unicode.In(r, unicode.S, unicode.P, unicode.Z):
			return ' '
		}
		return unicode.ToLower(r)
	}
	for r := range rune(len(table.single)) {
		if r >= 0x3400 && r < 0xA000 || r >= 0xAC00 && r < 0xFB00 { // Han, Hangul, private use
			continue
		}
		simple := strings.Map(simplify, norm.NFKD.String(string(r)))
		first, size := utf8.DecodeRuneInString(simple)
		switch {
		case simple == "":
			table.single[r] = dropped
		case size == len(simple) && first != r && first <= 0xFFFF:
			table.single[r] = uint16(first)
		case size < len(simple) && len(simple) <= 3 && plainPrefix(simple) == len(simple):
			table.single[r], table.expansions[r] = expanded, simple
		}
	}
	return table
})

var plain = func() *charset {
	set := *space
	for c := ' '; c <= '~'; c++ {
		set[c] = true
	}
	return &set
}()

// plainPrefix is how much of text is printable ASCII and white space, which need no folding.
func plainPrefix(text string) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	rest := text
	for ; len(rest) >= 8; rest = rest[8:] {
		eight := uint64(rest[0]) | uint64(rest[1])<<8 | uint64(rest[2])<<16 | uint64(rest[3])<<24 |
			uint64(rest[4])<<32 | uint64(rest[5])<<40 | uint64(rest[6])<<48 | uint64(rest[7])<<56
		if (eight|(eight-' '*ones)|(eight+ones))&highs != 0 && plain.span(rest[:8]) < 8 {
			break
		}
	}
	return len(text) - len(rest) + plain.span(rest)
}

// fold removes disguises: wide and styled letters, accents, look-alikes, invisible characters and
// terminal colours. ASCII letters keep their case, which credentials need.
func fold(text string) string {
	i := plainPrefix(text)
	if i == len(text) {
		return text
	}
	table := folding()
	var out strings.Builder
	copied := 0
	for i < len(text) {
		if plain[text[i]] {
			i += plainPrefix(text[i:])
			continue
		}
		r, size := utf8.DecodeRuneInString(text[i:])
		becomes := rune(kept)
		switch {
		case r == escape:
			becomes, size = dropped, len(escapeSequence(text[i:]))
		case r == utf8.RuneError:
		case int(r) < len(table.single):
			becomes = rune(table.single[r])
		case invisible(r):
			becomes = dropped
		}
		if becomes != kept {
			if copied == 0 {
				out.Grow(len(text))
			}
			if copied < i {
				out.WriteString(text[copied:i])
			}
			copied = i + size
			if becomes == expanded {
				out.WriteString(table.expansions[r])
			} else if becomes != dropped {
				out.WriteRune(becomes)
			}
		}
		i += size
	}
	if copied == 0 {
		return text
	}
	out.WriteString(text[copied:])
	return out.String()
}
