package mcp

import (
	"bytes"
	"crypto/rand"
	"slices"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// standIns keeps a call's arguments and results out of the SDK, which would scan and copy them at
// each of its layers. It sees empty arguments, and a random string for each result. The result is
// put back as the response leaves.
type standIns struct {
	arguments []byte

	mu    sync.Mutex // the calls of a batch run side by side
	swaps []swap
}

type swap struct {
	standIn, actual []byte
	asText          bool // actual goes inside a string
	at              int  // where the response has standIn
}

// span is where a value lies in the JSON that is being decoded.
type span struct{ start, end int64 }

func (s *span) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	value, err := decoder.ReadValue()
	s.start, s.end = decoder.InputOffset()-int64(len(value)), decoder.InputOffset()
	return err
}

// request takes the arguments out of one well-formed tool call. Anything else is left for the SDK to judge.
func (s *standIns) request(data []byte) []byte {
	var call struct {
		Method string `json:"method"`
		Params struct {
			Arguments *span `json:"arguments"`
		} `json:"params"`
	}
	if json.Unmarshal(data, &call) != nil || call.Method != "tools/call" || call.Params.Arguments == nil {
		return data
	}
	at := call.Params.Arguments
	s.arguments = data[at.start:at.end]
	return slices.Concat(data[:at.start], []byte("{}"), data[at.end:])
}

func (s *standIns) argumentsOf(request *sdk.CallToolRequest) []byte {
	if s.arguments != nil {
		return s.arguments
	}
	return request.Params.Arguments
}

// result holds encoded twice, since some harnesses show the model only the structured result and others only the text.
func (s *standIns) result(encoded []byte, images []sdk.Content) *sdk.CallToolResult {
	return &sdk.CallToolResult{
		Content:           append([]sdk.Content{&sdk.TextContent{Text: s.add(swap{actual: encoded, asText: true})}}, images...),
		StructuredContent: s.add(swap{actual: encoded}),
	}
}

func (s *standIns) add(one swap) string {
	standIn := rand.Text()
	one.standIn = []byte(`"` + standIn + `"`)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.swaps = append(s.swaps, one)
	return standIn
}

// restore writes response to out with the results in place of their stand-ins, and reports whether it had any.
func (s *standIns) restore(out *bytes.Buffer, response []byte) (restored bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for i := range s.swaps {
		s.swaps[i].at = bytes.Index(response, s.swaps[i].standIn)
	}
	slices.SortFunc(s.swaps, func(a, b swap) int { return a.at - b.at })
	written := 0
	for _, one := range s.swaps {
		if one.at < 0 {
			continue
		}
		out.Write(response[written:one.at])
		if written = one.at + len(one.standIn); one.asText {
			out.Write(appendAsString(out.AvailableBuffer(), one.actual))
		} else {
			out.Write(one.actual)
		}
	}
	out.Write(response[written:])
	return written > 0
}

// appendAsString quotes compact JSON, in which only quotes and backslashes can need escaping.
// A general encoder looks at each byte, which took a tenth of an inbox read.
func appendAsString(out, encoded []byte) []byte {
	if bytes.IndexByte(encoded, '\\') >= 0 {
		encoded = bytes.ReplaceAll(encoded, []byte(`\`), []byte(`\\`))
	}
	out = append(out, '"')
	for at := bytes.IndexByte(encoded, '"'); at >= 0; at = bytes.IndexByte(encoded, '"') {
		out, encoded = append(append(out, encoded[:at]...), `\"`...), encoded[at+1:]
	}
	return append(append(out, encoded...), '"')
}
