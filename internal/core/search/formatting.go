package search

import "unicode/utf8"

const escape = '\x1b'

// formatting measures the punctuation at text[at], and says whether it only changes how the text looks,
// as a terminal's colour codes and Markdown's emphasis do.
func (f *folder) formatting(text string, at int) (size int, only bool) {
	rest := text[at:]
	switch mark := rest[0]; mark {
	case escape:
		size = escapeSize(rest)
		return max(size, 1), size > 0
	case '\\':
		return 1, len(rest) > 1 && (rest[1] == '_' || rest[1] == '*')
	case '*', '_', '~', '`':
		for size < len(rest) && rest[size] == mark {
			size++
		}
		if size == 1 && mark == '~' || at > 0 && size < len(rest) && isDigit(text[at-1]) && isDigit(rest[size]) {
			return size, false // a range, or a power
		}
		// Between letters, * and _ are more often a product and a name. Unspaced text has neither.
		return size, mark == '`' || size > 1 && mark != '_' || f.touchesUnspaced(rest[size:])
	}
	return 1, false
}

func (f *folder) touchesUnspaced(next string) bool {
	if last := len(f.folded) - 1; !f.inWord && last >= 0 && f.folded[last] >= utf8.RuneSelf {
		return true
	}
	r, _ := utf8.DecodeRuneInString(next)
	return r >= utf8.RuneSelf && classify(r) == unspaced
}

// escapeSize is the length of the ECMA-48 control sequence or character set switch that starts text, or 0.
func escapeSize(text string) int {
	at, last := 1, byte('/')
	if len(text) > 1 && text[1] == '[' {
		at, last = 2, '?'
	}
	for at < len(text) && text[at] > ' ' && text[at] <= last {
		at++
	}
	if at == 1 || at == len(text) || text[at] <= last || text[at] > '~' {
		return 0
	}
	return at + 1
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
