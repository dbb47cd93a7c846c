package message

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
)

// The A2A SDK writes a data part with the standard library.
func TestDataIsHandedOnAsItWasScreened(t *testing.T) {
	for data, want := range map[string]string{
		`{"id": 9007199254740993, "n": [1e999, 0.10], "t": "s\u0065cret"}`: `{"id":9007199254740993,"n":[1e999,0.10],"t":"secret"}`,
		`{"t": 1, "t": "s\u0065cret"}`:                                     `{"t":"secret"}`,
		`{"t": {"a": 1}, "t": {"s\u0065cret": null}}`:                      `{"t":{"secret":null}}`,
		"[\"\xff\", \"\\ud800\", \"s\\u0065cret\"]\n":                      "[\"\ufffd\",\"\ufffd\",\"secret\"]",
		`"secret" 1`: `null`,
	} {
		got, err := json.Marshal(DataIn(File{Name: "data.json"}, []byte(data)))
		if err != nil || !bytes.Equal(got, []byte(want)) {
			t.Errorf("%q is handed on as %s, %v; want %s", data, got, err, want)
		}
		if screened := stringsIn([]byte(data)); !strings.Contains(screened, "secret") {
			t.Errorf("%q is screened as %q", data, screened)
		}
	}
}
