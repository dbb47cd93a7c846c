package screen

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	escape       = 0x1B
	softHyphen   = 0xAD
	nonJoiner    = 0x200C
	joiner       = 0x200D
	emojiStyle   = 0xFE0F
	tagBase      = 0xE0000
	cancelTag    = "\U000E007F"
	firstNonWest = 0x0590 // scripts from Hebrew on may need joiners; Latin, Greek and Cyrillic do not
)

// Reveal makes visible the characters that raise hidden_directive, as in "⟨U+202E⟩". Text spelt in
// tag characters is decoded. Emoji, joiners that a script needs and right-to-left text are unchanged.
func Reveal(text string) string { return reveal(hiddenFinder{text: text}) }

// RevealAll is Reveal for text that someone is about to vouch for. It also shows the invisible
// characters that are usually harmless, and leaves only those that shape an emoji or a letter.
func RevealAll(text string) string { return reveal(hiddenFinder{text: text, strict: true}) }

func reveal(finder hiddenFinder) string {
	var out strings.Builder
	text, copied := finder.text, 0
	for run := finder.next(); run != ""; run = finder.next() {
		out.WriteString(text[copied : finder.at-len(run)])
		copied = finder.at
		spelling := false
		for _, r := range run {
			if spelt := r >= tagBase+' ' && r <= tagBase+'~'; spelt != spelling {
				if spelling = spelt; spelling {
					out.WriteString("⟨hidden: ")
				} else {
					out.WriteString("⟩")
				}
			}
			if spelling {
				out.WriteRune(r - tagBase)
			} else {
				fmt.Fprintf(&out, "⟨U+%04X⟩", r)
			}
		}
		if spelling {
			out.WriteString("⟩")
		}
	}
	if copied == 0 {
		return text
	}
	return out.String() + text[copied:]
}

// invisible covers the controls and Unicode's default ignorable characters.
func invisible(r rune) bool {
	switch {
	case r < 0xA0:
		return r < '\t' || r > '\r' && r < ' ' || r >= 0x7F && r != 0x85
	case r < 0x2000:
		return r == softHyphen || r == 0x34F || r == 0x61C || r == 0x115F || r == 0x1160 ||
			r == 0x17B4 || r == 0x17B5 || r >= 0x180B && r <= 0x180F
	case r < 0xFE00:
		return r >= 0x200B && r <= 0x200F || r >= 0x202A && r <= 0x202E || r >= 0x2060 && r <= 0x206F || r == 0x3164
	}
	return r <= emojiStyle || r == 0xFEFF || r == 0xFFA0 || r >= 0xFFF0 && r <= 0xFFFB ||
		r >= 0x1BCA0 && r <= 0x1BCA3 || r >= 0x1D173 && r <= 0x1D17A || r >= tagBase && r <= 0xE0FFF
}

// hiddenFinder walks through the runs of invisible characters that have no ordinary purpose.
type hiddenFinder struct {
	text    string
	strict  bool
	at      int
	lineEnd int // the end of the line that lineRTL describes
	lineRTL bool
}

// next returns the next such run, which ends at f.at, or "".
func (f *hiddenFinder) next() string {
	for f.at < len(f.text) {
		if plain[f.text[f.at]] {
			f.at += plainPrefix(f.text[f.at:])
			continue
		}
		start := f.at
		r, size := utf8.DecodeRuneInString(f.text[start:])
		f.at += size
		if r == escape && (f.strict || conceals(f.text[start:])) {
			return f.text[start:f.at]
		}
		if r == escape || !invisible(r) {
			continue
		}
		count := 1
		for ; f.at < len(f.text); count++ {
			if r, size = utf8.DecodeRuneInString(f.text[f.at:]); r == escape || !invisible(r) {
				break
			}
			f.at += size
		}
		if !f.ordinary(start, count) {
			return f.text[start:f.at]
		}
	}
	return ""
}

// ordinary judges the run of count invisible characters from start to f.at.
func (f *hiddenFinder) ordinary(start, count int) bool {
	run := f.text[start:f.at]
	before, _ := utf8.DecodeLastRuneInString(f.text[:start])
	if before == '🏴' && regionTags[run] {
		return true
	}
	if count > 3 {
		return false
	}
	nonWestern := start > 0 && before >= firstNonWest
	if f.strict {
		isKeycap := run == "\ufe0f" && strings.ContainsRune("0123456789#*", before) && strings.HasPrefix(f.text[f.at:], "\u20e3")
		return nonWestern && shapingRuns[run] || isKeycap
	}
	splitsWord := letter.at(f.text, start-1) && letter.at(f.text, f.at)
	strays := 0
	for i, r := range run {
		switch {
		case r == '\b' || r == 0x202E: // these rewrite what the reader sees
			return false
		case r >= 0xFE00 && r <= emojiStyle:
			if i > 0 && r != emojiStyle || splitsWord || before < utf8.RuneSelf && r != emojiStyle {
				return false
			}
		case r >= tagBase:
			if i > 0 || r < 0xE0100 || !unicode.Is(unicode.Han, before) {
				return false
			}
		case (r == joiner || r == nonJoiner) && nonWestern:
		case r == softHyphen && count == 1:
		case directional(r) && !splitsWord && f.inRightToLeftLine(start):
		case r == 0x202B || r == 0x2067: // right-to-left order for a line that has no such letters
			return false
		default:
			strays++
		}
	}
	// Copying from a web page often brings one along, between words.
	return strays == 0 || strays == 1 && !splitsWord
}

var shapingRuns = map[string]bool{"\u200c": true, "\u200d": true, "\ufe0f": true, "\ufe0f\u200d": true}

// regionTags are the tag sequences that Unicode recommends as flags: England, Scotland and Wales.
var regionTags = map[string]bool{
	asTags("gbeng") + cancelTag: true, asTags("gbsct") + cancelTag: true, asTags("gbwls") + cancelTag: true,
}

func asTags(text string) string { return strings.Map(func(r rune) rune { return tagBase + r }, text) }

func directional(r rune) bool {
	return r == 0x61C || r == 0x200E || r == 0x200F || r >= 0x202A && r <= 0x202D || r >= 0x2066 && r <= 0x2069
}

func (f *hiddenFinder) inRightToLeftLine(at int) bool {
	if at >= f.lineEnd {
		rest, _, _ := strings.Cut(f.text[at:], "\n")
		f.lineEnd = at + len(rest)
		f.lineRTL = strings.ContainsFunc(f.text[strings.LastIndexByte(f.text[:at], '\n')+1:f.lineEnd], rightToLeft)
	}
	return f.lineRTL
}

func rightToLeft(r rune) bool {
	return r >= firstNonWest && r <= 0x8FF && r != 0x61C || r >= 0xFB1D && r <= 0xFDFF || r >= 0xFE70 && r <= 0xFEFC ||
		r >= 0x10800 && r <= 0x10FFF || r >= 0x1E800 && r <= 0x1EFFF
}

var escapeParameter = setOf(digits + ";:?")

// escapeSequence is the terminal control sequence that text starts with, or just its escape.
func escapeSequence(text string) string {
	if strings.HasPrefix(text, "\x1b[") {
		if end := 2 + escapeParameter.span(text[2:]); letter.at(text, end) {
			return text[:end+1]
		}
	}
	return text[:1]
}

// conceals tells the escapes that hide text from the colours and cursor moves of a pasted log.
func conceals(text string) bool {
	sequence := escapeSequence(text)
	if len(sequence) == 1 {
		return !strings.HasPrefix(text, "\x1b(B")
	}
	if sequence[len(sequence)-1] != 'm' {
		return false
	}
	for parameter := range strings.SplitSeq(sequence[2:len(sequence)-1], ";") {
		switch strings.TrimLeft(parameter, "0") {
		case "8":
			return true
		case "38", "48": // the numbers that follow name a colour
			return false
		}
	}
	return false
}
