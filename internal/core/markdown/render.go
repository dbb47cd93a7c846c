package markdown

import (
	"bufio"
	"fmt"
	"html"
	"io"
)

// Options holds what Render needs to know about the message.
type Options struct {
	// ImageURL gives this server's URL for the message's image attachment of that name, if it has
	// one. Where it is nil or reports false, the image shows as text.
	ImageURL func(name string) (string, bool)
}

// Render writes a message as HTML. The stylesheet can use the classes table-scroll, align-left,
// align-center, align-right, code-block, placed and each Style, and a code block's data-language attribute.
func Render(w io.Writer, source string, opts Options) error {
	page := &renderer{out: bufio.NewWriter(w), opts: opts}
	page.nodes(Parse(source))
	return page.out.Flush()
}

type renderer struct {
	out  *bufio.Writer
	opts Options
	// pieces counts the highlighted pieces so far.
	pieces int
	inLink bool
}

var tags = map[Kind]string{
	Paragraph: "p", Emphasis: "em", Strong: "strong", Strikethrough: "del", BulletList: "ul", NumberedList: "ol",
	Item: "li", Quote: "blockquote", Row: "tr", HeaderCell: "th", Cell: "td", Link: "a",
}

// write leaves any error for Flush to report.
func (r *renderer) write(parts ...string) {
	for _, part := range parts {
		_, _ = r.out.WriteString(part)
	}
}

func (r *renderer) nodes(nodes []Node) {
	for _, node := range nodes {
		r.node(node)
	}
}

func (r *renderer) node(node Node) {
	switch node.Kind {
	case Text:
		r.write(html.EscapeString(node.Text))
	case LineBreak:
		r.write("<br>")
	case Code:
		r.write("<code>", html.EscapeString(node.Text), "</code>")
	case CodeBlock:
		r.codeBlock(node)
	case Table:
		r.write(`<div class="table-scroll" tabindex="0"><table><thead>`)
		r.nodes(node.Children[:1])
		r.write("</thead><tbody>")
		r.nodes(node.Children[1:])
		r.write("</tbody></table></div>")
	case Image:
		r.image(node)
	default:
		r.write("<", tags[node.Kind], attributes(node), ">")
		wasInLink := r.inLink
		r.inLink = wasInLink || node.Kind == Link
		r.nodes(node.Children)
		r.inLink = wasInLink
		r.write("</", tags[node.Kind], ">")
	}
}

// The button's word is in the stylesheet, so that it is no part of the message's text.
func (r *renderer) codeBlock(node Node) {
	r.write(`<div class="code-block"><button class="button quiet" type="button" aria-label="Copy" data-copy></button>`,
		`<pre tabindex="0"`, attribute("data-language", node.Language), "><code>")
	pieces := highlight(node.Language, node.Text, maxPieces-r.pieces)
	r.pieces += len(pieces)
	for _, piece := range pieces {
		if piece.Style == Plain {
			r.write(html.EscapeString(piece.Text))
		} else {
			r.write(`<span class="`, string(piece.Style), `">`, html.EscapeString(piece.Text), "</span>")
		}
	}
	r.write("</code></pre></div>")
}

func (r *renderer) image(node Node) {
	if r.opts.ImageURL != nil {
		if url, ok := r.opts.ImageURL(node.Target); ok {
			description := node.Text
			if description == "" {
				description = node.Target
			}
			picture := "<img" + attribute("src", url) + attribute("alt", description) + ` loading="lazy">`
			if !r.inLink {
				picture = `<a class="placed"` + attribute("href", url) + ` target="_blank">` + picture + "</a>"
			}
			r.write(picture)
			return
		}
	}
	r.write(html.EscapeString("![" + node.Text + "](" + node.Target + ")"))
}

func attributes(node Node) string {
	switch {
	case node.Kind == Link:
		return attribute("href", node.Target) + ` rel="noopener noreferrer nofollow" target="_blank"`
	case node.Kind == NumberedList && node.Start != 1:
		return fmt.Sprintf(` start="%d"`, node.Start)
	case node.Align != "":
		return attribute("class", "align-"+node.Align)
	}
	return ""
}

func attribute(name, value string) string {
	if value == "" {
		return ""
	}
	return " " + name + `="` + html.EscapeString(value) + `"`
}
