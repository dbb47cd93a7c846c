package markdown

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const (
	linkAttributes = ` rel="noopener noreferrer nofollow" target="_blank"`
	codeBlock      = `<div class="code-block"><button class="button quiet" type="button" aria-label="Copy" data-copy></button>`
	placed         = `<a class="placed" href="/files/1" target="_blank">`
)

func render(t testing.TB, source string) string {
	t.Helper()
	var page strings.Builder
	attached := func(name string) (string, bool) { return "/files/1", name == "my plot.png" || name == "plot.png" }
	if err := Render(&page, source, Options{ImageURL: attached}); err != nil {
		t.Fatal(err)
	}
	return page.String()
}

func TestRender(t *testing.T) {
	t.Parallel()
	link := func(url, label string) string { return `<a href="` + url + `"` + linkAttributes + ">" + label + "</a>" }
	for _, c := range [][2]string{
		{"*a* **b** ~~c~~ `<d>` ~e~ f_g_h", "<p><em>a</em> <strong>b</strong> <del>c</del> <code>&lt;d&gt;</code> ~e~ f_g_h</p>"},
		{"one\r\ntwo\r\n\r\nthree", "<p>one<br>two</p><p>three</p>"},
		{`\*a\* &amp; \&amp; C:\dir`, `<p>*a* &amp; &amp;amp; C:\dir</p>`},
		{"# Title\n\n---", "<p><strong>Title</strong></p><p>---</p>"},
		{"```go\na < b\n```", codeBlock + `<pre tabindex="0" data-language="go"><code>a &lt; b` + "\n</code></pre></div>"},
		{"```sh\necho '<b>'\n```", codeBlock + `<pre tabindex="0" data-language="sh"><code>echo <span class="hl-quoted">&#39;&lt;b&gt;&#39;</span>` + "\n</code></pre></div>"},
		{"詳しくはhttps://example.com/jpを見て", "<p>詳しくは" + link("https://example.com/jp", "https://example.com/jp") + "を見て</p>"},
		{"https://example.com/を見て、http://a.example查看", "<p>" + link("https://example.com/", "https://example.com/") + "を見て、" + link("http://a.example", "http://a.example") + "查看</p>"},
		{"https://a.example/wiki/東京の駅 xhttp://b.example", "<p>" + link("https://a.example/wiki/東京の駅", "https://a.example/wiki/東京の駅") + " xhttp://b.example</p>"},
		{"これは**「重要」**です。~~（旧）~~は *중요(1)*입니다 あ * い *", "<p>これは<strong>「重要」</strong>です。<del>（旧）</del>は <em>중요(1)</em>입니다 あ * い *</p>"},
		{"`x|y`|b\n-|-\n`a || b`|`c \\|\\| d`\n`|`", `<div class="table-scroll" tabindex="0"><table><thead><tr><th><code>x|y</code></th><th>b</th></tr></thead>` +
			"<tbody><tr><td><code>a || b</code></td><td><code>c || d</code></td></tr><tr><td>`</td><td>`</td></tr></tbody></table></div>"},
		{"a|b\n:-|-\n`1|2`|3|extra", "<p>a|b<br>:-|-<br><code>1|2</code>|3|extra</p>"},
		{"[![](plot.png)](https://a.example)", "<p>" + link("https://a.example", `<img src="/files/1" alt="plot.png" loading="lazy">`+"https://a.example") + "</p>"},
		{"- a\n  - b\n\n3. c", `<ul><li>a<ul><li>b</li></ul></li></ul><ol start="3"><li>c</li></ol>`},
		{"> a", "<blockquote><p>a</p></blockquote>"},
		{"a|b\n-|-:\n`x\\|y`|2", `<div class="table-scroll" tabindex="0"><table><thead><tr><th>a</th><th class="align-right">b</th></tr></thead>` +
			`<tbody><tr><td><code>x|y</code></td><td class="align-right">2</td></tr></tbody></table></div>`},
		{"a|b\n:-|-\n1|2|extra", "<p>a|b<br>:-|-<br>1|2|extra</p>"},
		{"<script>x</script>\n<!-- y -->", "<p>&lt;script&gt;x&lt;/script&gt;<br>&lt;!-- y --&gt;</p>"},
		{"[note]: https://a.example", "<p>[note]: " + link("https://a.example", "https://a.example") + "</p>"},
		{`[*a*](https://a.example/?x=1&y=2 "tip")`, "<p>" + link("https://a.example/?x=1&amp;y=2", "<em>a</em>") + " (tip)</p>"},
		{"[](https://a.example)", "<p>" + link("https://a.example", "https://a.example") + "</p>"},
		{"x [*a*](javascript:go()) [b](/c) [d](//a.example) y", "<p>x [*a*](javascript:go()) [b](/c) [d](//a.example) y</p>"},
		{"(see http://localhost:80/__a__/b_(c)).", "<p>(see " + link("http://localhost:80/__a__/b_(c)", "http://localhost:80/__a__/b_(c)") + ").</p>"},
		{"**https://a.example** <https://b.example>", "<p><strong>" + link("https://a.example", "https://a.example") + "</strong> &lt;" + link("https://b.example", "https://b.example") + "&gt;</p>"},
		{"http:// ana@acme.example", "<p>http:// ana@acme.example</p>"},
		{`![a "b"](attachment:my%20plot.png)`, "<p>" + placed + `<img src="/files/1" alt="a &#34;b&#34;" loading="lazy"></a></p>`},
		{"![](plot.png)", "<p>" + placed + `<img src="/files/1" alt="plot.png" loading="lazy"></a></p>`},
		{"![a](other.png) ![b](data:image/png,x)", "<p>![a](other.png) ![b](data:image/png,x)</p>"},
		{"![a](https://a.example/x.png)", "<p>" + link("https://a.example/x.png", "a") + "</p>"},
		{"[![a](https://a.example/x)](https://b.example)", "<p>" + link("https://b.example", "a (https://a.example/x)") + "</p>"},
	} {
		if got := render(t, c[0]); got != c[1] {
			t.Errorf("%q\n got %s\nwant %s", c[0], got, c[1])
		}
	}
}

func TestMentions(t *testing.T) {
	t.Parallel()
	for source, want := range map[string]string{
		"@Ben/Reviewer!! and (@ana), @BEN/reviewer.":                   "@ben/reviewer @ana",
		"**@ana** _@ben_\n> @cyd's\n\n请@dee看":                          "@ana @ben @cyd @dee",
		"@ana/coder#api, @ben/@cyd, wait...@dee":                       "@ana/coder#api @ben @cyd @dee",
		"@ana/coder#V2.1. @ana/coder#会议, @ben#12 @cyd/a#b看":            "@ana/coder#v2.1 @ana/coder#会议 @ben @cyd/a#b",
		"`@ben/a` ` @cyd ` `@dee()` `x@eli` `@ana` @ana":               "@ana `@ben/a `@cyd",
		"`@ana`\n```\n@ben\n```\n\n    @cyd":                           "`@ana",
		"@Ben/a@B.example. @ana/@cyd@c.example:8443, `@dee@d.example`": "@ben/a@b.example @ana @cyd@c.example:8443 `@dee@d.example",
		"@ben@home @ben@b.examplé x@ben@b.example":                     "",
		"ana@acme.example josé@acme.example a_b@acme.example":          "",
		"https://a.example/@ana ftp://a.example/?@ben x/@cyd":          "",
		"@josé @a_b @a/b/c @ @" + strings.Repeat("a", 33) + ".":        "",
	} {
		var got []string
		mentions, inCode := Mentions(source)
		for i, a := range slices.Concat(mentions, inCode) {
			if got = append(got, strings.TrimSuffix(a.String()+"#"+a.Session, "#")); i >= len(mentions) {
				got[i] = "`" + got[i]
			}
		}
		if !slices.Equal(got, strings.Fields(want)) {
			t.Errorf("Mentions(%q) = %q, want %q", source, got, want)
		}
	}
}

func TestMarkupPastABoundIsText(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		source, tag string
		want        int
	}{
		{strings.Repeat(">", 40) + "a", "<blockquote>", maxNesting},
		{strings.Repeat("- ", 40) + "a", "<ul>", maxNesting / 2},
		{strings.Repeat("*a* ", maxMarks) + "\n\n*b*", "<em>", maxMarks/2 + 1},
		{strings.Repeat("**", 40) + "a" + strings.Repeat("**", 40), "<strong>", 1},
		{"some words\n|-:-|-|-|\n" + table(2, 0) + "1|2|extra", "<table>", 0},
		{table(maxColumns, 0), "<table>", 1},
		{table(maxColumns+1, 0), "<table>", 0},
		{table(maxColumns, 100), "<table>", 0},
	} {
		if got := strings.Count(render(t, c.source), c.tag); got != c.want {
			t.Errorf("%.20q… has %d of %s, want %d", c.source, got, c.tag, c.want)
		}
	}
}

func table(columns, shortRows int) string {
	return strings.Repeat("|a", columns) + "\n" + strings.Repeat("|-", columns) + "\n" + strings.Repeat("b\n", shortRows)
}

var allowedTag = regexp.MustCompile(`</?(p|br|em|strong|del|code|ul|ol|li|blockquote|table|thead|tbody|tr|th|td|pre|div|a)>` +
	`|<span class="hl-[a-z]+">|</span>|` + codeBlock + `|` + placed +
	`|<ol start="\d+">|<t[hd] class="align-(left|center|right)">|<div class="table-scroll" tabindex="0">` +
	`|<pre tabindex="0"( data-language="[^"<>]*")?>|<img src="/files/1" alt="[^"<>]*" loading="lazy">` +
	`|<a href="(?i:https?)://[^"<>]*"` + linkAttributes + `>`)

func FuzzRender(f *testing.F) {
	for _, seed := range []string{
		"> - [a\n>   b](x:y) ![<i>](plot.png) @ana", "a|b|c\n:-|-|-\n`\\|`|<b>", "```\"><i>\n\x00\xff", "```go\n\"<i>\" // <b>", "はhttp://aを**「b」**", `[a](<https://a.example/"x>) =http://b`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, source string) {
		if page := render(t, source); strings.ContainsAny(allowedTag.ReplaceAllString(page, ""), `<>"`) {
			t.Fatalf("%q gives markup that is not allowed: %s", source, page)
		}
	})
}

func BenchmarkLargestBody(b *testing.B) {
	const size = 1 << 16
	fill := func(unit string) string { return strings.Repeat(unit, size/len(unit)) }
	sources := []string{
		table(8000, 16000), table(2, 32000), "a|b\n:-|-\n" + fill("`\\|`\n"),
		fill("*")[:size/2] + "a" + fill("*")[:size/2], fill("![")[:900] + fill("a ") + fill("](a)")[:1800],
		fill(strings.Repeat("*a_ ", 500) + "\n\n"), fill("- ")[:64] + "a" + fill("\n"),
	}
	for _, unit := range []string{
		"Some *ordinary* text for @ben, with `code`.\n\n", ">", "- ", "[", "[a](", "[a](<", "[a](b (\n", "[a](b)\n", "*a_ ", "a**b*", "`a``\n",
		"a\n", "-|-\n", ":-\n", "=http://%", "://", "はhttp://aを", "@a ", "&a", "\t> ",
	} {
		sources = append(sources, fill(unit))
	}
	for _, source := range sources {
		b.Run(fmt.Sprintf("%.12q", source), func(b *testing.B) {
			for b.Loop() {
				render(b, source)
			}
		})
	}
}
