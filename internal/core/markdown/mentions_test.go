package markdown

import (
	"html"
	"slices"
	"strings"
	"testing"

	"parley/internal/input/address"
)

// A mention wakes an agent, so it must be an address that a reader of the page can see, and never code.
func FuzzMentions(f *testing.F) {
	for _, seed := range []string{
		"@Ben/Reviewer!! and @ben/reviewer", "@ana/@ben", "请@ben看", "`@ana` a@b.example https://x.example/@cyd", "&#64;ana *@b*en", "|@a|\n|-|\n|[@b](http://c)|",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, source string) {
		mentions, _ := Mentions(source)
		shown := strings.ToLower(html.UnescapeString(render(t, source)))
		for i, mention := range mentions {
			if parsed, err := address.Parse(mention.String()); err != nil || parsed.String() != mention.String() || slices.Index(mentions, mention) != i {
				t.Fatalf("%q mentions %q", source, mentions)
			}
			if !strings.Contains(shown, mention.String()) {
				t.Fatalf("%q mentions %s, which the page does not show: %s", source, mention, shown)
			}
		}
		fence := strings.Repeat("`", strings.Count(source, "`")+3)
		if inBlock, inSpan := Mentions(fence + "\n" + source + "\n" + fence); inBlock != nil || inSpan != nil {
			t.Fatalf("%q in a code block mentions %q", source, inBlock)
		}
		if first, _ := Mentions("@ana/coder\n\n" + source); len(first) == 0 || first[0].String() != "@ana/coder" {
			t.Fatalf("%q hides the mention before it: %q", source, first)
		}
	})
}
