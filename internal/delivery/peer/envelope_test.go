package peer_test

import (
	"encoding/json"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"parley/internal/delivery/peer"
	"parley/internal/input/address"
)

const vectorEnvelope = `{"letters":[{"id":"01900000-0000-7000-8000-000000000001","kind":"message","from":"@ana/coder@a.example",` +
	`"to":["@ben/reviewer@b.example"],"thread":"a.example/01900000-0000-7000-8000-000000000002","session":1,"body":"Is the schema final?"}]}`

func TestTheManualsVectors(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/federation.md")
	must(t, err)
	seed := make([]byte, 32)
	for i := range seed {
		seed[i] = byte(i)
	}
	key := peer.KeyFromSeed(seed)
	public, err := json.Marshal(key.Public())
	must(t, err)
	token, err := key.Sign("a.example", "b.example", time.Unix(1800000000, 0), []byte(vectorEnvelope))
	must(t, err)
	for _, want := range []string{`{"keys":[` + string(public) + `]}`, vectorEnvelope, token} {
		if !strings.Contains(string(manual), "\n"+want+"\n") {
			t.Errorf("the manual lacks the line %s", want)
		}
	}
	parsed, err := peer.ParseEnvelope([]byte(vectorEnvelope))
	must(t, err)
	equal(t, "its refusal", parsed.Items[0].Check("a.example", "b.example"), "")
}

// An item that passes is from its own server, has one spelling for each address, and reads back the same.
func FuzzEnvelope(f *testing.F) {
	f.Add(vectorEnvelope)
	for _, change := range [][2]string{
		{"coder@a.example", "coder@A.example:443"}, {"coder@a.example", "coder@b.example@a.example"}, {"coder@a.example", "coder"},
		{`"session":1`, `"session":1,"from":"@x@a.example"`}, {`"session":1`, `"session":1,"files":[{"name":"a","size":-1}]`},
		{`"kind":"message"`, `"kind":"task","state":"working","task":"[::1]:1/01900000-0000-7000-8000-000000000001"`},
	} {
		f.Add(strings.Replace(vectorEnvelope, change[0], change[1], 1))
	}
	f.Fuzz(func(t *testing.T, text string) {
		parsed, err := peer.ParseEnvelope([]byte(text))
		if err != nil {
			return
		}
		for _, l := range parsed.Items {
			if l.Check("a.example", "b.example") != "" {
				continue
			}
			if !strings.HasSuffix(address.Owner(l.From), "@a.example") {
				t.Fatalf("a.example speaks for %q", l.From)
			}
			for _, one := range append(l.To, l.From) {
				if strings.Count(one, "@") != 2 || strings.Trim(one, "abcdefghijklmnopqrstuvwxyz0123456789@/-.:[]") != "" {
					t.Fatalf("%q passed as an address", one)
				}
			}
			if again, err := peer.ParseEnvelope(envelope(l)); err == nil && !reflect.DeepEqual(again.Items[0], l) {
				t.Fatalf("%+v reads back as %+v", l, again.Items[0])
			}
		}
	})
}
