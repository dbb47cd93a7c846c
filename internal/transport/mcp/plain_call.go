package mcp

import (
	"bytes"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"parley/internal/api"
)

const (
	versionHeader = "Mcp-Protocol-Version"
	// statelessRevision has no initialize: each request says who sends it, and repeats its method in headers.
	statelessRevision = "2026-07-28"
)

var (
	// A client of 2025-03-26 or before sends no version header.
	olderRevisions = []string{"", "2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"}
	plainID        = regexp.MustCompile(`^(".*"|0|[1-9][0-9]{0,14})$`)
)

// plainCall is one well-formed tools/call, which nearly every request is. It is answered here, because
// the SDK would make a session and three goroutines for it, and decode it five times. Any request
// that is wrong or unusual in any way is left to the SDK, so no error of the protocol is written twice.
type plainCall struct {
	Version string         `json:"jsonrpc"`
	ID      jsontext.Value `json:"id"`
	Method  string         `json:"method"`
	Params  struct {
		Name      string        `json:"name"`
		Arguments api.Arguments `json:"arguments"`
		Meta      struct {
			Revision     string                  `json:"io.modelcontextprotocol/protocolVersion"`
			Client       jsontext.Value          `json:"io.modelcontextprotocol/clientInfo"`
			Capabilities *sdk.ClientCapabilities `json:"io.modelcontextprotocol/clientCapabilities"`
		} `json:"_meta"`
		InputResponses jsontext.Value `json:"inputResponses"`
		RequestState   jsontext.Value `json:"requestState"`
	} `json:"params"`
}

// readPlainCall returns the operation that a request calls, or nil if it is not a plain call.
func readPlainCall(r *http.Request, body []byte, call *plainCall) *api.Operation {
	mediaType, _, _ := strings.Cut(r.Header.Get("Content-Type"), ";")
	if r.Method != http.MethodPost || mediaType != "application/json" || r.Header["Last-Event-Id"] != nil || json.Unmarshal(body, call) != nil {
		return nil
	}
	if call.Version != "2.0" || call.Method != "tools/call" || !plainID.Match(call.ID) ||
		call.Params.InputResponses != nil || call.Params.RequestState != nil || !call.followsRevision(r.Header) {
		return nil
	}
	return api.Named(call.Params.Name)
}

func (c *plainCall) followsRevision(header http.Header) bool {
	revision, meta := header.Get(versionHeader), &c.Params.Meta
	if revision != statelessRevision {
		return slices.Contains(olderRevisions, revision) && len(header[versionHeader]) <= 1 && meta.Revision == ""
	}
	says := func(name, value string) bool { return len(header[name]) == 1 && header[name][0] == value }
	return says(versionHeader, meta.Revision) && says("Mcp-Method", c.Method) && says("Mcp-Name", c.Params.Name) && meta.Capabilities != nil &&
		(meta.Client == nil || meta.Client.Kind() == '{' && json.Unmarshal(meta.Client, new(sdk.Implementation)) == nil)
}

// answer writes what the SDK would. The result is JSON already, so it is copied and not encoded again.
func (e *exchange) answer(call *plainCall, o outcome) {
	out := make([]byte, 0, len(o.encoded)*9/4+512)
	out = append(append(out, `{"jsonrpc":"2.0","id":`...), call.ID...)
	out = appendAsString(append(out, `,"result":{"content":[{"type":"text","text":`...), o.encoded)
	out = append(out, '}')
	if o.picture != nil {
		image, _ := o.picture.MarshalJSON() // bytes and a constant always encode
		out = append(append(out, ','), image...)
	}
	if o.refused {
		out = append(out, `],"isError":true`...)
	} else {
		out = append(append(out, `],"structuredContent":`...), o.encoded...)
	}
	if call.Params.Meta.Revision == statelessRevision {
		out = append(append(out, `,"resultType":"complete","_meta":`...), e.transport.resultMeta...)
	}
	out = append(out, "}}"...)

	header := e.Header()
	header.Set("Cache-Control", "no-cache, no-transform")
	header.Set("Content-Type", "application/json")
	header.Set("Content-Length", strconv.Itoa(len(out)))
	_, _ = e.Write(out) // the client may have gone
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
