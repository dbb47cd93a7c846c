package markdown

import (
	"regexp"
	"strings"
)

// Style is how a piece of code is coloured. The stylesheet has a class of each name.
type Style string

// The styles. Nothing that a sender writes can name one.
const (
	Plain   Style = ""
	Keyword Style = "hl-keyword"
	Literal Style = "hl-literal"
	Quoted  Style = "hl-quoted"
	Comment Style = "hl-comment"
	Added   Style = "hl-added"
	Removed Style = "hl-removed"
	Hunk    Style = "hl-hunk"
	Heading Style = "hl-heading"
)

// Piece is a run of code in one style.
type Piece struct {
	Style Style
	Text  string
}

// maxPieces is how many pieces of one message are coloured, which bounds the size of its page.
const maxPieces = 2000

// Highlight splits code into pieces that join to exactly that code. A diff is known without its language.
func Highlight(language, code string) []Piece { return highlight(language, code, maxPieces) }

func highlight(language, code string, most int) (pieces []Piece) {
	language, _, _ = strings.Cut(strings.ToLower(language), " ")
	var next func(at int) (Style, int)
	if syntax, known := syntaxes[language]; known {
		next = func(at int) (Style, int) { return syntax.next(code, at) }
	} else if language == "diff" || language == "patch" || language == "" && hunkHeader.MatchString(code) {
		next = func(at int) (Style, int) { return nextDiffLine(code, at) }
	}
	style, start, at := Plain, 0, 0
	for next != nil && at < len(code) && len(pieces) < most {
		found, length := next(at)
		if found != style && at > start {
			pieces, start = append(pieces, Piece{style, code[start:at]}), at
		}
		style, at = found, at+length
	}
	for _, last := range []Piece{{style, code[start:at]}, {Plain, code[at:]}} {
		if last.Text != "" {
			pieces = append(pieces, last)
		}
	}
	return pieces
}

var hunkHeader = regexp.MustCompile(`(?m)^@@ -\d+(,\d+)? \+\d+(,\d+)? @@`)

func nextDiffLine(code string, at int) (Style, int) {
	line := firstLine(code[at:])
	// A removed SQL comment starts like a file's name, but has no "+++ " line after it.
	namesFile := strings.HasPrefix(line, "--- ") && strings.HasPrefix(code[at+len(line):], "+++ ")
	switch {
	case namesFile:
		return Heading, len(line) + len(firstLine(code[at+len(line):]))
	case strings.HasPrefix(line, "diff "), strings.HasPrefix(line, "index "):
		return Heading, len(line)
	case strings.HasPrefix(line, "@@"):
		return Hunk, len(line)
	case line[0] == '+':
		return Added, len(line)
	case line[0] == '-':
		return Removed, len(line)
	}
	return Plain, len(line)
}

// firstLine includes the line's end.
func firstLine(text string) string {
	for line := range strings.Lines(text) {
		return line
	}
	return ""
}

// next returns the style and length of the token at a place in code.
func (s *syntax) next(code string, at int) (Style, int) {
	rest := code[at:]
	for _, span := range s.spans {
		// In a shell or in YAML, a # inside a word is part of the word, and so is an apostrophe.
		inWord := at > 0 && (span.open == "#" && code[at-1] > ' ' || span.open == "'" && s.hasProse && isWordByte(code[at-1]))
		if strings.HasPrefix(rest, span.open) && !inWord {
			return span.read(rest)
		}
	}
	length := 0
	for length < len(rest) && isWordByte(rest[length]) {
		length++
	}
	word := rest[:length]
	if s.ignoresCase {
		word = strings.ToLower(word)
	}
	switch {
	case length == 0:
		return Plain, 1
	case word[0] >= '0' && word[0] <= '9' || literals[word]:
		return Literal, length
	case s.keywords[word] && (at == 0 || code[at-1] != '.'):
		return Keyword, length
	}
	return Plain, length
}

func isWordByte(b byte) bool {
	return b == '_' || b >= 0x80 || b >= '0' && b <= '9' || b|0x20 >= 'a' && b|0x20 <= 'z'
}

// read measures the comment or string that text starts with. One that is never closed is plain.
func (s span) read(text string) (Style, int) {
	for at := len(s.open); at < len(text); at++ {
		switch {
		case s.close != "" && strings.HasPrefix(text[at:], s.close):
			return s.style, at + len(s.close)
		case text[at] == '\n' && s.close == "":
			return s.style, at
		case text[at] == '\n' && !s.multiline:
			return Plain, at
		case text[at] == '\\' && s.escapes:
			at++
		}
	}
	if s.close == "" {
		return s.style, len(text)
	}
	return Plain, len(text)
}
