package jsonio_test

import (
	"bytes"
	standard "encoding/json"
	"flag"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/go-cmp/cmp"
	"github.com/google/uuid"
	"pgregory.net/rapid"

	"parley/internal/jsonio"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

type sample struct {
	ID      uuid.UUID
	At      time.Time
	Texts   []string
	Bytes   []byte
	Numbers map[string]float64
	Flag    bool    `json:"flag,omitempty"`
	Count   int     `json:"count,omitempty"`
	Pointer *string `json:"pointer,omitempty"`
}

// The release hashed what the standard library wrote: a question's choices, and an A2A data part under a retry key.
func TestStableWritesWhatTheReleaseDid(t *testing.T) {
	text := rapid.OneOf(rapid.String(), rapid.StringOf(rapid.RuneFrom([]rune("<>&\u2028\u2029\"\\/\b\f\x00\x7f\ufffd😀\uff5e"))))
	rapid.Check(t, func(t *rapid.T) {
		var value sample
		if rapid.Bool().Draw(t, "filled") {
			value = sample{
				uuid.Max, time.UnixMicro(rapid.Int64Range(0, 1<<52).Draw(t, "at")), rapid.SliceOf(text).Draw(t, "texts"),
				rapid.SliceOf(rapid.Byte()).Draw(t, "bytes"), rapid.MapOf(text, rapid.Float64()).Draw(t, "numbers"),
				true, rapid.Int().Draw(t, "count"), rapid.Ptr(text, true).Draw(t, "pointer"),
			}
		}
		var got, want bytes.Buffer
		if err := standard.NewEncoder(&want).Encode(value); err != nil {
			t.Fatal(err)
		}
		if err := jsonio.WriteLine(&got, value); err != nil || got.String() != want.String() {
			t.Fatalf("got %s, %v; want %s", &got, err, &want)
		}
	})
}

// A folder's name need not be UTF-8, and a saved sign-in lists folders.
func TestTextThatIsNotUnicodeIsWrittenAndReadBack(t *testing.T) {
	var line bytes.Buffer
	var got map[string]int
	if err := jsonio.WriteLine(&line, map[string]int{"caf\xe8": 1, "caf\xe9": 1}); err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(line.Bytes(), &got, jsonio.Lenient); err != nil || got["caf\ufffd"] != 1 {
		t.Errorf("%s is read as %v, %v", &line, got, err)
	}
}

func TestAnyCaseReadsWhatTheReleaseDid(t *testing.T) {
	type input struct {
		SessionID string `json:"session_id"`
		Other     any
	}
	for _, text := range []string{
		`{"SESSION_ID": "a", "other": 1}`, `{"session_id": "a", "sessionId": 5}`, `{"session_id": "a", "session_id": null}`,
		`{"session_id": "cut \ud83d"}`, "{\"session_id\": \"\xff\"}",
		`{"other": {"a": 1, "a": "b", "c": {"d": 1}, "c": {"e": 2}}}`,
	} {
		var got, want input
		if err := standard.NewDecoder(strings.NewReader(text)).Decode(&want); err != nil {
			t.Fatal(err)
		}
		if err := json.Unmarshal([]byte(text), &got, jsonio.AnyCase); err != nil || !cmp.Equal(got, want) {
			t.Errorf("%s is read as %v, %v; want %v", text, got, err, want)
		}
	}
}
