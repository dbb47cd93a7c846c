// Package jsonio has the options for JSON where the library's strict defaults do not fit.
package jsonio

import (
	"errors"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	legacy "github.com/go-json-experiment/json/v1"
)

// Lenient reads what other programs and people wrote as most parsers would: of a name that comes
// twice the last value counts, and what is not Unicode becomes U+FFFD.
var Lenient = json.JoinOptions(jsontext.AllowDuplicateNames(true), legacy.MergeWithLegacySemantics(true), jsontext.AllowInvalidUTF8(true))

// AnyCase is Lenient, and also matches a struct's fields whatever the case of their names.
var AnyCase = json.JoinOptions(Lenient, json.MatchCaseInsensitiveNames(true), legacy.MatchCaseSensitiveDelimiter(true))

// ExactNumbers reads a number into an any as a jsontext.Value, so that large ids keep their digits.
var ExactNumbers = json.WithUnmarshalers(json.UnmarshalFromFunc(func(decoder *jsontext.Decoder, value *any) error {
	if decoder.PeekKind() != '0' {
		return errors.ErrUnsupported // the usual decoding goes on
	}
	number, err := decoder.ReadValue()
	*value = number.Clone()
	return err
}))

// Stable writes the bytes that the standard library would, which the tags of other libraries' types
// expect, and no text makes it fail. Stored hashes are taken of those bytes, so it must not change.
var Stable = json.JoinOptions(Lenient, json.Deterministic(true), json.FormatNilSliceAsNull(true), json.FormatNilMapAsNull(true),
	legacy.OmitEmptyWithLegacySemantics(true), jsontext.EscapeForHTML(true), jsontext.EscapeForJS(true), jsontext.PreserveRawStrings(true))

// WriteLine writes a value and a line feed, in one write or not at all. Options override Stable.
func WriteLine(w io.Writer, value any, options ...json.Options) error {
	line, err := json.Marshal(value, Stable, json.JoinOptions(options...))
	if err == nil {
		_, err = w.Write(append(line, '\n'))
	}
	return err
}
