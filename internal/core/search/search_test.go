package search

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
	"pgregory.net/rapid"

	"parley/internal/refusal"
)

func TestMain(m *testing.M) {
	// A seed on the command line still wins, since flags are parsed later.
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

var testKey = bytes.Repeat([]byte{7}, 32)

// hasProbes is the database's test: get_bit counts from the low bit of the first byte.
func hasProbes(signature []byte, probes []int32) bool {
	return !slices.ContainsFunc(probes, func(probe int32) bool {
		bit := int(probe) % (len(signature) / signatureStep * Slices)
		return signature[bit/8]>>(bit%8)&1 == 0
	})
}

func mustParse(t testing.TB, q string) Query {
	t.Helper()
	query, err := ParseQuery(q)
	if err != nil {
		t.Fatalf("ParseQuery(%q): %v", q, err)
	}
	return query
}

func TestWhatAQueryFinds(t *testing.T) {
	t.Parallel()
	// marked is the highlighted text, with | between spans; it is empty if the query must not match.
	for _, c := range []struct{ query, text, marked string }{
		{"schema cents", "In CENTS, says the Schema.", "CENTS|Schema"},
		{"schema euros", "In cents, says the schema.", ""},
		{"cent", "central percent", ""},
		{"decision", "the Decisions", "Decisions"},
		{"decisions", "a decision", "decision"},
		{"query boxes cache statuses cookie", "queries, box, caches, status, cookies", "queries|box|caches|status|cookies"},
		{"class bus id", "classes buses IDs", "classes|buses|IDs"},
		{"child indices people", "children index person", "children|index|person"},
		{"order.total", "order.totals", "order.totals"},
		{"new", "news", ""},
		{"https", "http", ""},
		{"uses", "us", ""},
		{"note", "not", ""},
		{"user", "getUserName", "User"},
		{"users", "GetUserName", "User"},
		{"getUserName", "getusername getUserNameById", "getusername|getUserName"},
		{"USERNAME", "getUserName", "UserName"},
		{"use", "getUserName", ""},
		{"ser", "getUserName", ""},
		{"http server", "newHTTPServer", "HTTPServer"},
		{"url for", "getURLsForUser", "URLsFor"},
		{"ls", "URLs", ""},
		{"sha encode", "sha256 base64Encode", "sha|Encode"},
		{"menu", "caféMenu", "Menu"},
		{"имя", "получитьИмя", "Имя"},
		{"name.first", "userName.firstChar", "Name.first"},
		{"9f3c2ab", "in 9f3c2ab41d07e5a6b8c9d0e1f2a3b4c5d6e7f809.", "9f3c2ab"},
		{"9F3C2AB41D07", "commit/9f3c2ab41d07e5a6b8c9d0e1f2a3b4c5d6e7f809", "9f3c2ab41d07"},
		{"9f3c2ab41d08", "9f3c2ab41d07e5a6b8c9d0e1f2a3b4c5d6e7f809", ""},
		{"9f3c2a", "9f3c2ab41d07e5a6b8c9d0e1f2a3b4c5d6e7f809", ""},
		{"1234567 123456789", "123456789d07e5a6b8c9d0e1f2a3b4c5d6e7f809", "123456789"},
		{"1234567", "123456789", ""},
		{"broken", "\x1b[1;31mbroken\x1b(B\x1b[m pipe", "broken"},
		{"failed", "fail\x1b[0m\x1b[Ked", "fail\x1b[0m\x1b[Ked"},
		{"error broken", "ERROR\x1b[0mbroken", "ERROR|broken"},
		{"31mbroken", "\x1b[31mbroken", ""},
		{"は重要です", "これは**重要**です", "は**重要**です"},
		{"は重要です", "これは*重要*です", "は*重要*です"},
		{"APIの設定", "`API`の設定", "API`の設定"},
		{"unbelievable", "un**believ**able", "un**believ**able"},
		{"orders.total user_id", "**orders**.`total` user\\_id", "orders**.`total|user\\_id"},
		{"23", "2**3 2*3", ""},
		{"resume", "my Résumé!", "Résumé"},
		{"RÉSUMÉ", "re\u0301sume\u0301 x", "re\u0301sume\u0301"},
		{"strasse", "Straße STRAẞE", "Straße|STRAẞE"},
		{"istanbul isik", "İSTANBUL ışık", "İSTANBUL|ışık"},
		{"soren lodz dang", "Søren Łódź Đặng", "Søren|Łódź|Đặng"},
		{"ΟΔΟΣ", "οδός", "οδός"},
		{"елка", "Ёлка", "Ёлка"},
		{"كتب", "كَتَبَ", "كَتَبَ"},
		{"file api", "ﬁle ＡＰＩ", "ﬁle|ＡＰＩ"},
		{"parley", "Parley™", "Parley"},
		{"deploy", "de\u00adplo\u200by", "de\u00adplo\u200by"},
		{"काम", "यह काम है", "काम"},
		{"कम", "यह काम है", ""},
		{"会议", "明天的会议取消了", "会议"},
		{"会", "明天的会议取消了", "会"},
		{"会议取", "会议，议取", ""},
		{"会议，明天", "明天的会议", "明天|会议"},
		{"api", "这个API坏了", "API"},
		{"ガイド", "ｶﾞｲﾄﾞです", "ｶﾞｲﾄﾞ"},
		{"かき", "かぎ", ""},
		{"회의", "내일 회의는 취소", "회의"},
		{"하", "한국", ""},
		{"ประชุม", "ยกเลิกการประชุมแล้ว", "ประชุม"},
		{"กน", "กิน", ""},
		{"orders.total", "Is sum(Orders.total) in cents?", "Orders.total"},
		{"orders.total", "total orders. Total", ""},
		{"total", "orders.total", "total"},
		{"v2.4.1", "Ship v2.4.1.", "v2.4.1"},
		{"v2.4.1", "v2.1.4 v2.4.10", ""},
		{"user_id id", "the user_id", "user_id"},
		{"db/rules", "internal/db/rules/send.sql", "db/rules"},
		{"--dry-run", "try dry-run", "dry-run"},
		{"ana's", "Ana’s", "Ana’s"},
		{"ana", "Ana’s", "Ana"},
		{"c++", "plan C", ""},
		{"C#", "in c#, yes", "c#"},
		{"1,000", "1 of 000", ""},
		{"red,green", "green and red", "green|red"},
		{`"red" -green*`, "green and red", "green|red"},
		{"red OR green", "green and red", ""},
		{"🚀", "ship it🚀🎉", "🚀"},
		{"👍", "👍🏽", "👍🏽"},
		{"❤️", "❤", "❤"},
		{"🇺🇸", "🇦🇺🇸🇪", ""},
		{"🇸🇪", "🇦🇺🇸🇪", "🇸🇪"},
		{"word", "\x01word\x02\xff", "word"},
	} {
		query := mustParse(t, c.query)
		if got := query.Matches(c.text); got != (c.marked != "") {
			t.Errorf("%q matches %q: %v", c.query, c.text, got)
		}
		if c.marked == "" {
			continue
		}
		if !hasProbes(Index(c.text).Signature(testKey), query.Probes(testKey)) {
			t.Errorf("the signature of %q lacks the probes of %q", c.text, c.query)
		}
		var marked []string
		for _, span := range query.Spans(c.text) {
			marked = append(marked, c.text[span[0]:span[1]])
		}
		if got := strings.Join(marked, "|"); got != c.marked {
			t.Errorf("%q in %q marks %q, want %q", c.query, c.text, got, c.marked)
		}
	}
}

func TestWordsMayBeInDifferentTextsButNotAcrossThem(t *testing.T) {
	t.Parallel()
	if !mustParse(t, "schema cents").Matches("Schema", "cents") || mustParse(t, "会议").Matches("会", "议") {
		t.Error("subject and body are not searched as two texts")
	}
}

func TestRefusedQueries(t *testing.T) {
	t.Parallel()
	for q, code := range map[string]refusal.Code{
		" ?!* \u200b": refusal.Invalid, "a\xff": refusal.Invalid,
		strings.Repeat("a", 1001): refusal.TooLarge, strings.Repeat("a ", 33): refusal.TooLarge,
	} {
		if _, err := ParseQuery(q); !refusal.Is(err, code) {
			t.Errorf("ParseQuery(%.20q) = %v, want %s", q, err, code)
		}
	}
	mustParse(t, strings.Repeat("a", 1000))
	mustParse(t, strings.Repeat("a ", 32))
}

func numberedWords(from, count int) string {
	var words strings.Builder
	for n := range count {
		fmt.Fprintf(&words, "w%d ", from+n)
	}
	return words.String()
}

func TestSignatureSize(t *testing.T) {
	t.Parallel()
	for words, want := range map[int]int{0: 33, 16: 33, 17: 65, 96: 193, 5000: 10017} {
		text := numberedWords(0, words)
		if got := len(Index(text, text).Signature(testKey)); got != want {
			t.Errorf("%d words take %d bytes, want %d", words, got, want)
		}
	}
}

func TestFalseHitsAreRareAndAnotherKeyFindsNothing(t *testing.T) {
	t.Parallel()
	signature := Index(numberedWords(0, 96)).Signature(testKey)
	hits := func(words string, key []byte) (count int) {
		for word := range strings.FieldsSeq(words) {
			if hasProbes(signature, mustParse(t, word).Probes(key)) {
				count++
			}
		}
		return count
	}
	if got := hits(numberedWords(96, 5000), testKey); got > 10 {
		t.Errorf("%d false hits in 5,000, want about 3", got)
	}
	if got := hits(numberedWords(0, 96), bytes.Repeat([]byte{8}, 32)); got > 1 {
		t.Errorf("%d of 96 words are found with another key", got)
	}
}

func TestProbesTakeTheTermsInTurn(t *testing.T) {
	t.Parallel()
	long, short := mustParse(t, "schema").Probes(testKey), mustParse(t, "in").Probes(testKey)
	both := mustParse(t, "in schema in").Probes(testKey)
	if len(both) != 16 || !slices.Equal(both[:4], []int32{long[0], short[0], long[1], short[1]}) {
		t.Errorf("probes %v do not interleave %v and %v", both, long, short)
	}
}

// Stored signatures must stay readable. The expected value was worked out with Python's hmac.
func TestSignatureFormat(t *testing.T) {
	t.Parallel()
	const want = "a12420800080000800120800100c0a002804000014010100001024080408008002"
	if got := fmt.Sprintf("%x", Index("Résumé 会议").Signature(testKey)); got != want {
		t.Errorf("signature is %s, want %s", got, want)
	}
}

var anyText = rapid.StringOfN(rapid.RuneFrom([]rune("abCDesy12 ._*`\x1b[m,+#éß\u0301İ会议がｶﾞ한กิकाो™½🚀🏽🇺🇸\u200d\x01\x02")), 1, 12, -1)

func checkQuery(t interface{ Fatalf(string, ...any) }, q, text string) {
	query, err := ParseQuery(q)
	if err != nil || query.IsEmpty() {
		return
	}
	text += " " + q
	if !query.Matches(text) || !hasProbes(Index(text).Signature(testKey), query.Probes(testKey)) {
		t.Fatalf("%q does not find %q", q, text)
	}
	end := -1
	for _, span := range query.Spans(text) {
		if span[0] <= end || span[1] <= span[0] || !utf8.ValidString(text[span[0]:span[1]]) {
			t.Fatalf("%q in %q has the bad span %v", q, text, span)
		}
		end = span[1]
	}
	if end < 0 {
		t.Fatalf("%q marks nothing in %q", q, text)
	}
}

func TestTextIsFoundByItsOwnWords(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) { checkQuery(t, anyText.Draw(t, "query"), anyText.Draw(t, "text")) })
}

func TestAMatchHasEveryProbe(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		text := []rune(anyText.Draw(t, "text"))
		signature := Index(string(text)).Signature(testKey)
		for from := range text {
			for to := from + 1; to <= len(text); to++ {
				query, err := ParseQuery(string(text[from:to]))
				if err == nil && query.Matches(string(text)) && !hasProbes(signature, query.Probes(testKey)) {
					t.Fatalf("%q matches without its probes", string(text[from:to]))
				}
			}
		}
	})
}

func TestAMatchInANameHasEveryProbe(t *testing.T) {
	t.Parallel()
	pieces := rapid.SampledFrom(strings.Fields("get User users URL s es ies y box Query people 12345678 9f3c2ab DEAD beef . _ ** ` \x1b[0m"))
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(pieces, 1, 6).Draw(t, "text"), "")
		signature := Index(text).Signature(testKey)
		for from := range text {
			for to := from + 1; to <= len(text); to++ {
				for _, ending := range []string{"", "s", "es"} {
					query, err := ParseQuery(text[from:to] + ending)
					if err == nil && query.Matches(text) && !hasProbes(signature, query.Probes(testKey)) {
						t.Fatalf("%q matches without its probes", text[from:to]+ending)
					}
				}
			}
		}
	})
}

func TestNormalFormMakesNoDifference(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		text := anyText.Draw(t, "text")
		if whole, apart := Index(norm.NFC.String(text)), Index(norm.NFD.String(text)); !slices.Equal(whole, apart) {
			t.Fatalf("terms %q and %q differ", whole, apart)
		}
	})
}

func FuzzQuery(f *testing.F) {
	f.Add("orders.total c++", "明天的会议")
	f.Add("½ 🇺🇸 ｶﾞ", "\xff\x01")
	f.Fuzz(func(t *testing.T, q, text string) { checkQuery(t, q, text) })
}

func TestGist(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"Thanks,  `Ben`!~\r\n":  "thanksben",
		"T\u200bhanks… “Ｂｅｎ”":   "thanksben",
		"STRASSE Straße":        "strassestrasse",
		"Cafe\u200d\u0301 CAFÉ": "cafécafé",
		"a < b + $1 👍\ufe0f":    "a<b+$1👍",
		"好的。":                   "好的",
		"...":                   "",
	} {
		if got := string(Gist(text)); got != want {
			t.Errorf("Gist(%q) = %q, want %q", text, got, want)
		}
	}
}
