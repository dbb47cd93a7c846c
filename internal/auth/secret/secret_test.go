package secret

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
	"testing"
)

func TestSecretsAreOneWordAndNeverRepeat(t *testing.T) {
	t.Parallel()
	seen := map[string]bool{}
	for _, kind := range []Kind{Token, Browser, Invite} {
		shape := regexp.MustCompile("^" + string(kind) + "[a-z2-7]{32,}$")
		for range 100 {
			text := New(kind)
			if !shape.MatchString(text) || seen[text] {
				t.Fatalf("%q is misshapen or repeated", text)
			}
			seen[text] = true
		}
	}
}

func TestProofIgnoresCaseAndSurroundingSpace(t *testing.T) {
	t.Parallel()
	code := New(Invite)
	if !bytes.Equal(Proof(code), Proof(" \t"+strings.ToUpper(code)+"\r\n")) {
		t.Error("a pasted code has another proof")
	}
	if got := fmt.Sprintf("%x", Proof("ABC")); got != "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad" {
		t.Errorf("the proof is %s, not the SHA-256 of abc", got)
	}
}

func TestPrefix(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{" PARLEY_K3VQABCDEF": "parley_k3vq", "invite_ab": "invite_ab", "abcdefgh": "abcd", "": ""} {
		if got := Prefix(text); got != want {
			t.Errorf("Prefix(%q) = %q, want %q", text, got, want)
		}
	}
}
