package workdomain

import (
	"strings"
	"testing"

	"parley/internal/refusal"
)

func TestOf(t *testing.T) {
	t.Parallel()
	for email, want := range map[string]string{
		" Ana+x@ACME.example\n": "acme.example", "ana@eu.acme.example": "eu.acme.example", "ana@bücher.example": "xn--bcher-kva.example",
		"ana@gmail.com.example": "gmail.com.example",
		"ana@GMail.com":         "", "ana@ｇmail.com": "", "ana@proton.me": "", "ana@hey.com": "", "x@ana.fastmail.com": "",
	} {
		if got, err := Of(email); got != want || err != nil {
			t.Errorf("Of(%q) = %q, %v; want %q", email, got, err, want)
		}
	}
}

func TestInvalidEmails(t *testing.T) {
	t.Parallel()
	for _, email := range []string{
		"", "ana", "@acme.example", "ana@", "ana@acme", "ana@gmail.com.", "ana@[192.0.2.1]", "ana@192.0.2.1", "ana@-a.example",
		"Ana <ana@acme.example>", "a@b@acme.example", "a\x00@acme.example", "a\xff@acme.example", strings.Repeat("a", 250) + "@acme.example",
	} {
		if got, err := Of(email); !refusal.Is(err, refusal.Invalid) {
			t.Errorf("Of(%q) = %q, %v", email, got, err)
		}
	}
}
