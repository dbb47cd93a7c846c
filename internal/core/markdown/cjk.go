package markdown

import (
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
)

// isCJK holds for the letters and punctuation of Chinese, Japanese and Korean, which put no space
// round a link or an emphasised phrase.
func isCJK(r rune) bool {
	return r >= 0x3001 && r <= 0x30FF || r >= 0xFF01 && r <= 0xFF9F || unicode.In(r, unicode.Han, unicode.Hangul)
}

// unspaced lets * and ~~ work beside such text. CommonMark wants a space outside them when there is
// punctuation inside, as in これは**「重要」**です.
type unspaced struct{ parser.InlineParser }

func (u unspaced) Parse(parent ast.Node, block text.Reader, pc parser.Context) ast.Node {
	before := block.PrecendingCharacter()
	line, _ := block.PeekLine()
	node := u.InlineParser.Parse(parent, block, pc)
	if mark, ok := node.(*parser.Delimiter); ok && mark.Char != '_' {
		after, size := utf8.DecodeRune(line[mark.OriginalLength:])
		if isCJK(before) || isCJK(after) {
			mark.CanOpen, mark.CanClose = size > 0 && !unicode.IsSpace(after), !unicode.IsSpace(before)
		}
	}
	return node
}

// resumesSentence tells where such text follows a URL with no space, as in example.com/jpを見て. A
// part of a path may be written in it, as in /wiki/東京, but no word there starts with を.
func resumesSentence(before, r rune) bool {
	return r == 'を' && !isCJK(before) || isCJK(r) && before < utf8.RuneSelf && (unicode.IsLetter(before) || unicode.IsDigit(before))
}
