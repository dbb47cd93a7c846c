package markdown

import (
	"bytes"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// goldmark takes quadratic time on some input. Markup past these bounds shows as plain text.
const (
	// maxNesting is how deep quotes and lists go. A list and its item count as one level each.
	maxNesting = 16
	// maxMarks is how many brackets and runs of * _ ~ ` have a meaning in one paragraph.
	maxMarks   = 1000
	maxColumns = 64
)

// subset has no parsers for HTML or link references, so both stay text.
var subset = parser.NewParser(
	parser.WithBlockParsers(inOrder(
		parser.NewSetextHeadingParser(),
		parser.NewThematicBreakParser(),
		nestingBound{parser.NewListParser()},
		parser.NewListItemParser(),
		parser.NewCodeBlockParser(),
		parser.NewATXHeadingParser(),
		parser.NewFencedCodeBlockParser(),
		nestingBound{parser.NewBlockquoteParser()},
		parser.NewParagraphParser(),
	)...),
	parser.WithInlineParsers(inOrder(
		markBound{parser.NewCodeSpanParser()},
		markBound{linkFilter{parser.NewLinkParser()}},
		markBound{unspaced{parser.NewEmphasisParser()}},
		markBound{unspaced{doubleTilde{extension.NewStrikethroughParser()}}},
		bareURLParser{},
	)...),
	parser.WithParagraphTransformers(inOrder(tableBound{extension.NewTableParagraphTransformer()})...),
)

func inOrder(parsers ...any) []util.PrioritizedValue {
	ordered := make([]util.PrioritizedValue, len(parsers))
	for position, p := range parsers {
		ordered[position] = util.Prioritized(p, position)
	}
	return ordered
}

type nestingBound struct{ parser.BlockParser }

func (b nestingBound) Open(parent ast.Node, reader text.Reader, pc parser.Context) (ast.Node, parser.State) {
	depth := 0
	for outer := parent.Parent(); outer != nil; outer = outer.Parent() {
		depth++
	}
	if depth >= maxNesting {
		return nil, parser.NoChildren
	}
	return b.BlockParser.Open(parent, reader, pc)
}

type markBound struct{ parser.InlineParser }

var marksSeen = parser.NewContextKey()

func (b markBound) Parse(parent ast.Node, block text.Reader, pc parser.Context) ast.Node {
	seen, _ := pc.Get(marksSeen).(int)
	if seen >= maxMarks {
		return nil
	}
	pc.Set(marksSeen, seen+1)
	return b.InlineParser.Parse(parent, block, pc)
}

func (b markBound) CloseBlock(parent ast.Node, block text.Reader, pc parser.Context) {
	pc.Set(marksSeen, 0)
	if closer, ok := b.InlineParser.(parser.CloseBlocker); ok {
		closer.CloseBlock(parent, block, pc)
	}
}

// doubleTilde keeps a single tilde as text, since it mostly means "about" or a home folder.
type doubleTilde struct{ parser.InlineParser }

func (d doubleTilde) Parse(parent ast.Node, block text.Reader, pc parser.Context) ast.Node {
	if line, _ := block.PeekLine(); !bytes.HasPrefix(line, []byte("~~")) {
		return nil
	}
	return d.InlineParser.Parse(parent, block, pc)
}
