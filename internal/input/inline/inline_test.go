package inline_test

import (
	"encoding/base64"
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"parley/internal/input/inline"
)

var at = regexp.MustCompile(`^/files/\d+/(text|base64)$`)

type request struct {
	Text  string `json:"text"`
	Files []struct {
		Text   string `json:"text"`
		Base64 []byte `json:"base64"`
	} `json:"files"`
}

func TestFilesComeOutAndTheRestStays(t *testing.T) {
	long := strings.Repeat("a \"line\" of 語 ???\n", 10_000)
	quoted, _ := json.Marshal(long)
	encoded := base64.StdEncoding.EncodeToString([]byte(long))
	body := `{"text": ` + string(quoted) + `, "files": [{"text": ` + string(quoted) + `}, {"base64": "` + encoded + `"}, {"text": "short"},
		{"base64": "` + strings.ReplaceAll(encoded, "/", `\/`) + `\n"}]}`
	rest, files := inline.Extract([]byte(body), at)
	var got request
	if err := json.Unmarshal(rest, &got); err != nil || got.Text != long || len(rest) > len(quoted)+300 {
		t.Fatalf("%d bytes are left, and the text has %d (%v)", len(rest), len(got.Text), err)
	}
	for i, want := range []string{long, long, "short", long} {
		if data := files.Bytes(append(got.Files[i].Base64, got.Files[i].Text...)); string(data) != want {
			t.Errorf("file %d has %d bytes, and not the %d that were sent", i, len(data), len(want))
		}
	}
}

func TestWhatCannotBeReadIsLeftAsItWas(t *testing.T) {
	long := strings.Repeat("AAAA", 20_000)
	for _, body := range []string{
		`{"files": [{"base64": "` + long + `!"}]}`, `{"files": [{"text": "` + long + `\ud800"}]}`, `{"files": [{"text": "` + long,
		`{"other": {"files": [{"text": "` + long + `"}]}}`,
	} {
		if rest, _ := inline.Extract([]byte(body), at); string(rest) != body {
			t.Errorf("%.30s… became %.60s", body, rest)
		}
	}
	if rest, _ := inline.Extract([]byte(`{"files": [{"text": "`+long+`"}]]`), at); json.Valid(rest) {
		t.Errorf("broken JSON became %s", rest)
	}
}
