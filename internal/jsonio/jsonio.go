// Package jsonio has the options for JSON where the library's strict defaults do not fit.
package jsonio

import (
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Lenient reads what other programs and people wrote as most parsers would: a name may come twice,
// and what is not Unicode becomes U+FFFD.
var Lenient = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// AnyCase is Lenient, and also matches a struct's fields whatever the case of their names.
var AnyCase = json.JoinOptions(Lenient, json.MatchCaseInsensitiveNames(true))

// Stable writes the same bytes for the same value, and no text makes it fail. Stored hashes are
// taken of those bytes, so these options must not change.
var Stable = json.JoinOptions(Lenient, json.Deterministic(true), json.FormatNilSliceAsNull(true), json.FormatNilMapAsNull(true),
	jsontext.EscapeForHTML(true), jsontext.EscapeForJS(true), jsontext.PreserveRawStrings(true))

// WriteLine writes a value and a line feed, in one write or not at all. Options override Stable.
func WriteLine(w io.Writer, value any, options ...json.Options) error {
	line, err := json.Marshal(value, Stable, json.JoinOptions(options...))
	if err == nil {
		_, err = w.Write(append(line, '\n'))
	}
	return err
}
