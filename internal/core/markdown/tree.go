// Package markdown reads the small Markdown subset that messages may use.
//
// goldmark only parses. Its tree is copied into one that can hold nothing but the allowed kinds of
// node, and pages are written from that. Whatever is outside the subset, such as HTML, reference
// links and links that are not http or https, shows as the text that was typed.
package markdown

import (
	"html"
	"regexp"
	"strings"

	"github.com/yuin/goldmark/ast"
	gfm "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/text"
)

// Kind is what a node stands for.
type Kind int

// The allowed kinds of node.
const (
	Text Kind = iota
	Paragraph
	LineBreak
	Emphasis
	Strong
	Strikethrough
	Code
	CodeBlock
	BulletList
	NumberedList
	Item
	Quote
	Table
	Row
	HeaderCell
	Cell
	Link
	Image
)

// Node is one part of a message.
type Node struct {
	Kind     Kind
	Children []Node
	// Text is the content of Text, Code and CodeBlock, and the description of an Image.
	Text string
	// Target is a Link's http or https URL, or the name of the attachment that an Image shows.
	Target string
	// Language is what followed the opening fence of a CodeBlock.
	Language string
	// Start is the first number of a NumberedList.
	Start int
	// Align is "left", "center", "right" or empty, for a HeaderCell or Cell.
	Align string
}

var cleanSource = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\x00", "\ufffd")

// Parse returns the blocks of a message.
func Parse(source string) []Node {
	clean := []byte(cleanSource.Replace(strings.ToValidUTF8(source, "\ufffd")))
	return copier{source: clean}.children(subset.Parse(text.NewReader(clean)))
}

// copier turns goldmark's nodes into ours.
type copier struct {
	source []byte
	// inside has a bit for each kind of node that encloses the one being copied.
	inside uint32
}

func (c copier) isInside(kind Kind) bool { return c.inside&(1<<kind) != 0 }

func (c copier) children(parent ast.Node) []Node { return joinText(c.appendChildren(nil, parent)) }

func (c copier) appendChildren(nodes []Node, parent ast.Node) []Node {
	for child := parent.FirstChild(); child != nil; child = child.NextSibling() {
		nodes = c.appendBlock(nodes, child)
	}
	return nodes
}

// enclose fills node with copies of the children of from.
func (c copier) enclose(node Node, from ast.Node) Node {
	c.inside |= 1 << node.Kind
	node.Children = c.children(from)
	return node
}

func (c copier) appendBlock(nodes []Node, from ast.Node) []Node {
	switch from := from.(type) {
	case *ast.Paragraph:
		return append(nodes, c.enclose(Node{Kind: Paragraph}, from))
	case *ast.TextBlock: // The text of an item in a list without blank lines.
		if _, follows := from.PreviousSibling().(*ast.TextBlock); follows {
			nodes = append(nodes, Node{Kind: LineBreak})
		}
		return c.appendChildren(nodes, from)
	case *ast.Heading:
		return append(nodes, Node{Kind: Paragraph, Children: []Node{c.enclose(Node{Kind: Strong}, from)}})
	case *ast.ThematicBreak:
		return append(nodes, Node{Kind: Paragraph, Children: []Node{{Text: "---"}}})
	case *ast.CodeBlock:
		return append(nodes, Node{Kind: CodeBlock, Text: string(from.Lines().Value(c.source))})
	case *ast.FencedCodeBlock:
		block := Node{Kind: CodeBlock, Text: string(from.Lines().Value(c.source))}
		if from.Info != nil {
			block.Language = string(from.Info.Value(c.source))
		}
		return append(nodes, block)
	case *ast.Blockquote:
		return append(nodes, c.enclose(Node{Kind: Quote}, from))
	case *ast.List:
		if from.IsOrdered() {
			return append(nodes, c.enclose(Node{Kind: NumberedList, Start: from.Start}, from))
		}
		return append(nodes, c.enclose(Node{Kind: BulletList}, from))
	case *ast.ListItem:
		return append(nodes, c.enclose(Node{Kind: Item}, from))
	case *gfm.Table:
		return append(nodes, c.enclose(Node{Kind: Table}, from))
	case *gfm.TableHeader, *gfm.TableRow:
		return append(nodes, c.enclose(Node{Kind: Row}, from))
	case *gfm.TableCell:
		cell := Node{Kind: Cell}
		if from.Parent().Kind() == gfm.KindTableHeader {
			cell.Kind = HeaderCell
		}
		if from.Alignment != gfm.AlignNone {
			cell.Align = from.Alignment.String()
		}
		return append(nodes, c.enclose(cell, from))
	}
	return c.appendInline(nodes, from)
}

func (c copier) appendInline(nodes []Node, from ast.Node) []Node {
	switch from := from.(type) {
	case *ast.Text:
		nodes = append(nodes, Node{Text: unescape(string(from.Value(c.source)))})
		if from.SoftLineBreak() || from.HardLineBreak() {
			nodes = append(nodes, Node{Kind: LineBreak})
		}
		return nodes
	case *ast.String:
		return append(nodes, Node{Text: string(from.Value)})
	case *ast.CodeSpan:
		return append(nodes, c.code(from))
	case *ast.Emphasis:
		if from.Level == 1 {
			return c.appendSpan(nodes, Node{Kind: Emphasis}, from)
		}
		return c.appendSpan(nodes, Node{Kind: Strong}, from)
	case *gfm.Strikethrough:
		return c.appendSpan(nodes, Node{Kind: Strikethrough}, from)
	case *ast.Link:
		return c.appendLink(nodes, from, from.Destination, from.Title)
	case *ast.Image:
		return c.appendLink(nodes, from, from.Destination, from.Title)
	}
	return c.appendChildren(nodes, from)
}

// appendSpan leaves out a span inside one of its own kind, which bounds the depth of the tree.
func (c copier) appendSpan(nodes []Node, span Node, from ast.Node) []Node {
	if c.isInside(span.Kind) {
		return c.appendChildren(nodes, from)
	}
	return append(nodes, c.enclose(span, from))
}

func (c copier) code(span *ast.CodeSpan) Node {
	var lines []byte
	for line := span.FirstChild(); line != nil; line = line.NextSibling() {
		lines = append(lines, line.(*ast.Text).Value(c.source)...)
	}
	code := strings.ReplaceAll(string(lines), "\n", " ")
	if c.isInside(Table) {
		code = strings.ReplaceAll(code, `\|`, "|")
	}
	return Node{Kind: Code, Text: code}
}

// joinText merges each run of Text nodes into one.
func joinText(nodes []Node) []Node {
	joined := nodes[:0]
	for at := 0; at < len(nodes); {
		if nodes[at].Kind != Text {
			joined = append(joined, nodes[at])
			at++
			continue
		}
		var run strings.Builder
		for ; at < len(nodes) && nodes[at].Kind == Text; at++ {
			run.WriteString(nodes[at].Text)
		}
		joined = append(joined, Node{Text: run.String()})
	}
	return joined
}

var escapes = regexp.MustCompile(`\\[[:punct:]]|&#?[[:alnum:]]{1,32};`)

// unescape resolves backslash escapes and character references.
func unescape(written string) string {
	if !strings.ContainsAny(written, `\&`) {
		return written
	}
	return escapes.ReplaceAllStringFunc(written, func(escape string) string {
		if escape[0] == '\\' {
			return escape[1:]
		}
		return html.UnescapeString(escape)
	})
}
