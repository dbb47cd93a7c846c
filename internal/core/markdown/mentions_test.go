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
		mentions, shown := Mentions(source), strings.ToLower(html.UnescapeString(render(t, source)))
		for i, mention := range mentions {
			if parsed, err := address.Parse(mention); err != nil || parsed.String() != mention || slices.Index(mentions, mention) != i {
				t.Fatalf("%q mentions %q", source, mentions)
			}
			if !strings.Contains(shown, mention) {
				t.Fatalf("%q mentions %s, which the page does not show: %s", source, mention, shown)
			}
		}
		fence := strings.Repeat("`", strings.Count(source, "`")+3)
		if inCode := Mentions(fence + "\n" + source + "\n" + fence); inCode != nil {
			t.Fatalf("%q in a code block mentions %q", source, inCode)
		}
		if first := Mentions("@ana/coder\n\n" + source); len(first) == 0 || first[0] != "@ana/coder" {
			t.Fatalf("%q hides the mention before it: %q", source, first)
		}
	})
}
