package web

import (
	"regexp"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	gfm "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
)

var (
	manualMarkdown = goldmark.New(goldmark.WithExtensions(extension.Table), goldmark.WithParserOptions(parser.WithAutoHeadingID()))
	publishedAt    = strings.NewReplacer("security.md", "/security", "privacy.md", "/privacy", "tools.md", "/docs/tools")
	listOfTests    = regexp.MustCompile(`<ul>\n(?:<li><code>(?:Test|Fuzz)\w+</code></li>\n)+</ul>`)
)

// article is one of Parley's own texts. Users' text goes through internal/core/markdown instead.
type article struct {
	title string
	// opening is the HTML before the first heading, and sections the rest.
	opening, sections string
}

// readArticle takes the first line of source for the title.
func readArticle(source string) (article, error) {
	heading, rest, _ := strings.Cut(source, "\n")
	body := []byte(rest)
	tree := manualMarkdown.Parser().Parse(text.NewReader(body))
	err := ast.Walk(tree, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if link, ok := node.(*ast.Link); ok && entering {
			link.Destination = []byte(publishedAt.Replace(string(link.Destination)))
		} else if node.Kind() == gfm.KindTable {
			node.SetAttributeString("tabindex", "0") // so that the keyboard can scroll it
		}
		return ast.WalkContinue, nil
	})
	var html strings.Builder
	if err == nil {
		err = manualMarkdown.Renderer().Render(&html, body, tree)
	}
	folded := listOfTests.ReplaceAllString(html.String(), `<details class="proof"><summary>How this is tested</summary>$0</details>`)
	opening, _, _ := strings.Cut(folded, "<h2")
	return article{strings.Trim(heading, "# \r"), opening, folded[len(opening):]}, err
}
