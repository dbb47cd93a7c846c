// Package inline takes the files out of a large JSON request before it is decoded.
//
// Each decoder that a request passes through copies its strings, and a protocol's SDK has several.
// So a file's bytes stay in the request's own buffer, and the decoders get a short stand-in.
package inline

import (
	"bytes"
	"crypto/rand"
	"encoding/base64"
	"regexp"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// A shorter string is not worth taking out.
const leastBytes = 64 << 10

// Files has the bytes of each file that was taken out, by its stand-in.
type Files map[string][]byte

// Bytes returns the file that decoded stands in for, or else decoded itself.
func (f Files) Bytes(decoded []byte) []byte {
	if data, ok := f[string(decoded)]; ok {
		return data
	}
	return decoded
}

// Extract returns the request with a stand-in for each long string whose JSON pointer matches at.
// One that is named "text" is the file itself, and any other is base64. Extract overwrites body.
// It leaves whatever it cannot read as it is, for the decoder to accept or refuse.
func Extract(body []byte, at *regexp.Regexp) (rest []byte, files Files) {
	if len(body) < leastBytes {
		return body, nil
	}
	files = Files{}
	decoder, copied := jsontext.NewDecoder(bytes.NewBuffer(body)), 0
	for {
		if decoder.PeekKind() != '"' {
			if _, err := decoder.ReadToken(); err != nil {
				break
			}
			continue
		}
		quoted, err := decoder.ReadValue()
		if err != nil {
			break
		} else if len(quoted) < leastBytes || !at.MatchString(string(decoder.StackPointer())) {
			continue
		}
		standIn, isText := rand.Text(), decoder.StackPointer().LastToken() == "text"
		data, err := decode(quoted, isText)
		if err != nil {
			continue
		}
		end := int(decoder.InputOffset())
		start := end - len(quoted)
		rest, copied = append(rest, body[copied:start]...), end
		files[standIn] = body[start : start+copy(body[start:end], data)]
		if !isText {
			standIn = base64.StdEncoding.EncodeToString([]byte(standIn))
		}
		rest = strconv.AppendQuote(rest, standIn)
	}
	if copied == 0 {
		return body, nil
	}
	return append(rest, body[copied:]...), files
}

func decode(quoted []byte, isText bool) ([]byte, error) {
	text := quoted[1 : len(quoted)-1]
	if bytes.IndexByte(text, '\\') >= 0 {
		var err error
		if text, err = jsontext.AppendUnquote(make([]byte, 0, len(text)), quoted); err != nil {
			return nil, err
		}
	}
	if isText {
		return text, nil
	}
	return base64.RawStdEncoding.AppendDecode(nil, bytes.TrimRight(text, "=\r\n"))
}
