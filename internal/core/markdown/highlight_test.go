package markdown

import (
	"strings"
	"testing"
)

func TestHighlight(t *testing.T) {
	t.Parallel()
	for _, c := range [][3]string{
		{"Go title", "if x.type == \"a\\\"//\" { return 42 } // if", `[keyword if] x.type == [quoted "a\"//"] { [keyword return] [literal 42] } [comment // if]`},
		{"sql", "SELECT 'a' from t2 -- why", "[keyword SELECT] [quoted 'a'] [keyword from] t2 [comment -- why]"},
		{"sh", "echo it's a#b 'c' # d", "echo it's a#b [quoted 'c'] [comment # d]"},
		{"py", "'open\nNone", "'open\n[literal None]"},
		{"", "--- a\n+++ b\n@@ -1 +1 @@\n same\n--- note\n+new\n+more", "[heading --- a\n+++ b\n][hunk @@ -1 +1 @@\n] same\n[removed --- note\n][added +new\n+more]"},
		{"", "- a list\n+ if", "- a list\n+ if"},
		{"unknown", "if 1", "if 1"},
	} {
		var got strings.Builder
		for _, piece := range Highlight(c[0], c[1]) {
			if piece.Style == Plain {
				got.WriteString(piece.Text)
			} else {
				got.WriteString("[" + strings.TrimPrefix(string(piece.Style), "hl-") + " " + piece.Text + "]")
			}
		}
		if got.String() != c[2] {
			t.Errorf("%s:\n got %q\nwant %q", c[0], got.String(), c[2])
		}
	}
}

func TestHighlightingIsBoundedForAMessage(t *testing.T) {
	t.Parallel()
	page := render(t, strings.Repeat("```go\n"+strings.Repeat("1 ", 3000)+"\n```\n", 10))
	if spans := strings.Count(page, "<span"); spans == 0 || spans > maxPieces {
		t.Errorf("%d pieces are coloured", spans)
	}
}

func FuzzHighlight(f *testing.F) {
	for _, seed := range []string{"\"\\", "/* é", "'''\"\"\"`", "--- a\n+++ ", "#\n\n<!--"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, code string) {
		for _, language := range []string{"go", "py", "sh", "sql", "html", "diff"} {
			var joined strings.Builder
			for _, piece := range Highlight(language, code) {
				joined.WriteString(piece.Text)
			}
			if joined.String() != code {
				t.Fatalf("as %s, %q became %q", language, code, joined.String())
			}
		}
	})
}
