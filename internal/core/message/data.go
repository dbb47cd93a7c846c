package message

import (
	"bytes"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"parley/internal/jsonio"
)

var dataName = regexp.MustCompile(`^data(-[0-9]+)?\.json$`)

// isData reports whether an attachment of this name is structured data, which an A2A caller is
// handed as part of the message itself.
func isData(name string) bool { return dataName.MatchString(name) }

// A larger one is only ever a link.
func isShownAsData(f File) bool { return isData(f.Name) && f.Size <= MaxFileBytes }

// DataIn is the value of an attachment that is structured data, and nil for any other.
func DataIn(f File, data []byte) (value any) {
	if !isData(f.Name) || json.Unmarshal(data, &value, jsonio.Lenient, jsonio.ExactNumbers) != nil {
		return nil
	}
	return value
}

// stringsIn returns the names and strings of a JSON value, a line each, with their escapes undone.
// It must read all that DataIn reads, or text would reach an agent unscreened.
func stringsIn(data []byte) string {
	if !jsontext.Value(data).IsValid(jsonio.Lenient) {
		return string(data)
	}
	var all strings.Builder
	decoder := jsontext.NewDecoder(bytes.NewBuffer(data), jsonio.Lenient)
	for token, err := decoder.ReadToken(); err == nil; token, err = decoder.ReadToken() {
		if token.Kind() == '"' {
			all.WriteString(token.String())
			all.WriteByte('\n')
		}
	}
	return all.String()
}
