package address

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"parley/internal/refusal"
)

// checkAll expects each text to give its value, or to be refused as invalid if that is the zero value.
func checkAll[T comparable](t *testing.T, read func(string) (T, error), cases map[string]T) {
	t.Helper()
	var zero T
	for text, want := range cases {
		if got, err := read(text); got != want || refusal.Is(err, refusal.Invalid) != (want == zero) {
			t.Errorf("%q gives %#v, %v; want %#v", text, got, err, want)
		}
	}
}

func TestParse(t *testing.T) {
	t.Parallel()
	checkAll(t, Parse, map[string]Address{
		"Ben/Reviewer": {"ben", "reviewer", "", ""}, " @BEN ": {"ben", "", "", ""}, "@ben / @reviewer\r\n": {"ben", "reviewer", "", ""},
		"@ana/coder#API": {"ana", "coder", "api", ""}, "ana/coder#c#/web": {"ana", "coder", "c#/web", ""},
		"": {}, "@": {}, "@@ben": {}, "ben/": {}, "/coder": {}, "a/b/c": {}, "ben#api": {}, "ana/coder#": {},
		"b en": {}, "b\x00en": {}, "\u212aim": {},

		" Ben@Acme.Example. ": {"ben", "", "", "acme.example"}, "@ben/bot@acme.example:443": {"ben", "bot", "", "acme.example"},
		"@ben@127.0.0.1:07470": {"ben", "", "", "127.0.0.1:7470"}, "@ben@[0::1]:80": {"ben", "", "", "[::1]:80"},
		"@ben@": {}, "@ben@home": {}, "@ben@a.example@b.example": {}, "@ben@a.example/bot": {}, "@ben/bot@a.example#api": {},
		"@ben@\u0430cme.example": {}, "@ben@a.example:0": {}, "@ben@127.1": {}, "@ben@a..example": {},
	})
	if got := (Address{"ana", "coder", "api", ""}).String(); got != "@ana/coder" {
		t.Errorf("String() = %q", got)
	}
}

func TestParseProject(t *testing.T) {
	t.Parallel()
	checkAll(t, ParseProject, map[string]string{
		" #Ana/Launch ": "ana/launch", "@ana/home": "ana/home", "HOME": "home", "#home": "home", "launch": "", "ana/": "", "a/b/c": "",
	})
}

func TestHandle(t *testing.T) {
	t.Parallel()
	longest := strings.Repeat("a", 32)
	checkAll(t, Handle, map[string]string{" @Claude ": "claude", "a-1": "a-1", longest: longest, longest + "a": "", "a_b": "", "é": "", "": ""})
}

func TestPersonHandle(t *testing.T) {
	t.Parallel()
	cases := map[string]string{"a b": ""}
	for handle := range strings.FieldsSeq(`ana ben badminton rooted claudia user-1 claude-monet appleton metal modal al dev
		bot team alice bob mallory stafford ali allie 007 p123 kim-lee`) {
		cases[handle] = handle
	}
	for handle := range strings.FieldsSeq(`ADMIN adm1n admin2 admin-02 ana-admin par-ley par1ey parley-support theparleyteam
		0penai open-ai rnicrosoft googl3 g00gle-1 claude claude-support supp0rt securityteam r00t all ALL company replies tvvitter`) {
		cases[handle] = ""
	}
	checkAll(t, PersonHandle, cases)
}

func TestSessionName(t *testing.T) {
	t.Parallel()
	longest := strings.Repeat("界", 64)
	checkAll(t, SessionName, map[string]string{
		" My App (2) ": "my app (2)", "Cafe\u0301": "café", longest: longest,
		longest + "a": "", " ": "", "a\nb": "", "a\u200bb": "", "a\u202eb": "", "\u3164": "", "a\xff": "",
	})
}

func TestClosest(t *testing.T) {
	t.Parallel()
	known := []string{"@ben/reviewers", "@ben/reviewer", "@ben", "@ana", "@ana/coder", "@ben", "@bea", "@bel", "@bez"}
	for typed, want := range map[string][]string{
		"@ben/reveiwer": {"@ben/reviewer", "@ben/reviewers"},
		"BNE":           {"@ben"},
		"coder":         {"@ana/coder"},
		"@bex":          {"@bea", "@bel", "@ben"},
		"@cyd":          nil,
		"":              nil,
	} {
		if got := Closest(typed, known); !slices.Equal(got, want) {
			t.Errorf("Closest(%q) = %q, want %q", typed, got, want)
		}
	}
}

var storedAddress = regexp.MustCompile(`^@[a-z0-9-]{1,32}(/[a-z0-9-]{1,32})?(@[\]\[a-z0-9.:-]+)?$`)

func FuzzParse(f *testing.F) {
	for _, seed := range []string{" @Ana/Coder#API", "ben", "ben/Bot@A.example:443", "a@[::1]:1", "a/b#Re\u0301sume\u0301 100%", "a/b#İ", "\u212aim", "\x1b[2J\xff", strings.Repeat("x", 5000)} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		parsed, err := Parse(text)
		if err != nil {
			if message := err.Error(); len(message) > 600 || !utf8.ValidString(message) || strings.ContainsAny(message, "\x00\x1b\n") {
				t.Fatalf("the error repeats too much: %q", message)
			}
			return
		}
		if again, err := Parse(parsed.String()); err != nil || again != (Address{parsed.Person, parsed.Agent, "", parsed.Host}) {
			t.Fatalf("%v reads back as %v, %v", parsed, again, err)
		}
		if !storedAddress.MatchString(parsed.String()) {
			t.Fatalf("%q is stored as %q", text, parsed)
		}
		if parsed.Session == "" {
			return
		}
		if again, err := SessionFromHeader(SessionToHeader(parsed.Session)); err != nil || again != parsed.Session {
			t.Fatalf("the session %q comes through its header as %q, %v", parsed.Session, again, err)
		}
	})
}
