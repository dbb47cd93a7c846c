package markdown

import (
	"bytes"
	"net/url"
	"regexp"
	"strings"
	"unicode"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

func isWebURL(target string) bool {
	parsed, err := url.Parse(target)
	return err == nil && (parsed.Scheme == "http" || parsed.Scheme == "https") && parsed.Hostname() != ""
}

// attachmentName reads "attachment:NAME" or a bare file name.
func attachmentName(target string) (string, bool) {
	name, explicit := strings.CutPrefix(target, "attachment:")
	if decoded, err := url.PathUnescape(name); err == nil {
		name = decoded
	}
	return name, name != "" && (explicit || !strings.ContainsAny(name, `:/\`))
}

// linkFilter turns a link or image with a target that is not allowed back into its source text.
type linkFilter struct{ parser.InlineParser }

func (f linkFilter) Parse(parent ast.Node, block text.Reader, pc parser.Context) ast.Node {
	node := f.InlineParser.Parse(parent, block, pc)
	switch node := node.(type) {
	case *ast.Link:
		if isWebURL(unescape(string(node.Destination))) {
			return node
		}
	case *ast.Image:
		target := unescape(string(node.Destination))
		if _, attached := attachmentName(target); attached || isWebURL(target) {
			return node
		}
	default:
		return node
	}
	_, rest := block.Position()
	return ast.NewString(block.Source()[node.Pos():rest.Start])
}

func (f linkFilter) CloseBlock(parent ast.Node, block text.Reader, pc parser.Context) {
	f.InlineParser.(parser.CloseBlocker).CloseBlock(parent, block, pc)
}

// appendLink copies a link or an image. An image from elsewhere becomes a link, so that no page
// calls a third party, and a title becomes text, so that people see all that agents read.
func (c copier) appendLink(nodes []Node, from ast.Node, destination, title []byte) []Node {
	target := unescape(string(destination))
	name, attached := attachmentName(target)
	switch {
	case attached:
		nodes = append(nodes, Node{Kind: Image, Target: name, Text: plainText(c.children(from))})
	case c.isInside(Link):
		nodes = append(c.appendChildren(nodes, from), Node{Text: " (" + target + ")"})
	default:
		link := c.enclose(Node{Kind: Link, Target: target}, from)
		if strings.TrimSpace(plainText(link.Children)) == "" {
			link.Children = append(link.Children, Node{Text: target})
		}
		nodes = append(nodes, link)
	}
	if len(title) > 0 {
		nodes = append(nodes, Node{Text: " (" + unescape(string(title)) + ")"})
	}
	return nodes
}

func plainText(nodes []Node) string {
	var plain strings.Builder
	for _, node := range nodes {
		if node.Kind == LineBreak {
			plain.WriteByte(' ')
		}
		plain.WriteString(node.Text)
		plain.WriteString(plainText(node.Children))
	}
	return plain.String()
}

// bareURLParser links http and https URLs in running text. Unlike goldmark's own, it takes hosts
// such as localhost, and leaves email addresses alone.
type bareURLParser struct{}

// goldmark stops only at punctuation, so a URL is found by its colon.
func (bareURLParser) Trigger() []byte { return []byte{':'} }

var endsInScheme = regexp.MustCompile(`(?:^|[^[:alnum:]])(https?)$`)

func (bareURLParser) Parse(parent ast.Node, block text.Reader, pc parser.Context) ast.Node {
	line, segment := block.PeekLine()
	before, ok := parent.LastChild().(*ast.Text)
	if !ok || before.Segment.Stop != segment.Start || pc.IsInLinkLabel() || !bytes.HasPrefix(line, []byte("://")) {
		return nil
	}
	source := block.Source()
	found := endsInScheme.FindSubmatch(source[max(before.Segment.Start, segment.Start-len(" https")):segment.Start])
	if found == nil {
		return nil
	}
	before.Segment.Stop -= len(found[1])
	written := cutURL(source[before.Segment.Stop:segment.Stop])
	block.Advance(len(written) - len(found[1]))
	if !isWebURL(string(written)) {
		return ast.NewString(written)
	}
	link := ast.NewLink()
	// A link's destination is unescaped later, and a bare URL means exactly what it says.
	link.Destination = util.EscapeHTML(written)
	link.AppendChild(link, ast.NewString(written))
	return link
}

// cutURL returns the URL that line starts with, without the punctuation of the sentence round it.
func cutURL(line []byte) []byte {
	var before rune
	if end := bytes.IndexFunc(line, func(r rune) (ends bool) {
		ends, before = endsURL(r) || resumesSentence(before, r), r
		return ends
	}); end >= 0 {
		line = line[:end]
	}
	unopened := bytes.Count(line, []byte(")")) - bytes.Count(line, []byte("("))
	for {
		line = bytes.TrimRight(line, "?!.,:;*_~'")
		if unopened <= 0 || line[len(line)-1] != ')' {
			return line
		}
		line, unopened = line[:len(line)-1], unopened-1
	}
}

func endsURL(r rune) bool {
	return r == ' ' || !unicode.IsPrint(r) || strings.ContainsRune("<>\"`\\", r) || r > unicode.MaxASCII && unicode.IsPunct(r)
}
