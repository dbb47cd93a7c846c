package mcp

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/go-json-experiment/json"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

func TestResultsAreRestoredInAnyOrder(t *testing.T) {
	t.Parallel()
	random, alphabet := rand.New(rand.NewPCG(1, 2)), []rune("\"\\\n\x00\x7f<u é\u2028😀")
	for range 200 {
		var s standIns
		texts, results := make([]string, 3), make([]*sdk.CallToolResult, 3)
		for _, i := range random.Perm(len(texts)) {
			for range random.IntN(12) {
				texts[i] += string(alphabet[random.IntN(len(alphabet))])
			}
			encoded, _ := json.Marshal(texts[i])
			results[i] = s.result(encoded, nil)
		}
		s.result([]byte("null"), nil) // of a call that this response does not answer
		response, _ := json.Marshal(results)
		var out bytes.Buffer
		s.restore(&out, response)

		var got []struct {
			Content []struct {
				Text string `json:"text"`
			} `json:"content"`
			Structured string `json:"structuredContent"`
		}
		if err := json.Unmarshal(out.Bytes(), &got); err != nil || len(got) != len(texts) {
			t.Fatal(err, out.String())
		}
		for i, want := range texts {
			var text string
			if err := json.Unmarshal([]byte(got[i].Content[0].Text), &text); err != nil || text != want || got[i].Structured != want {
				t.Fatalf("got %+v (%v), want %q", got[i], err, want)
			}
		}
	}
}
