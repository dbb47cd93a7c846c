package stdio

import (
	"bytes"
	"crypto/rand"
	"io"
	"slices"
	"sync"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// output passes the server's results to the harness as they came. The SDK would decode each and encode
// it at every layer, which takes several times as long as the server does for a page of mail. So the
// SDK is given a short stand-in, and writes the rest of the response.
type output struct {
	io.WriteCloser
	// waiting maps a stand-in, as the SDK writes it, to the members of a result.
	waiting sync.Map
	writing sync.Mutex // input answers beside the SDK
}

const beforeStandIn, afterStandIn = `"content":[{"type":"text","text":"`, `"}]`

// standIn takes a JSON object that is not empty.
func (o *output) standIn(result []byte) *sdk.CallToolResult {
	// A message is one line. In JSON, a line end can only be space between values.
	if result = bytes.TrimSpace(result); bytes.IndexByte(result, '\n') >= 0 {
		result = bytes.ReplaceAll(result, []byte("\n"), nil)
	}
	name := rand.Text()
	o.waiting.Store(beforeStandIn+name+afterStandIn, result[1:len(result)-1])
	return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: name}}}
}

// Write is given each of the SDK's messages whole.
func (o *output) Write(message []byte) (int, error) {
	whole := message
	if start := bytes.Index(message, []byte(beforeStandIn)); start >= 0 {
		end := start + bytes.Index(message[start:], []byte(afterStandIn)) + len(afterStandIn)
		if members, found := o.waiting.LoadAndDelete(string(message[start:end])); found {
			whole = slices.Concat(message[:start], members.([]byte), message[end:])
		}
	}
	o.writing.Lock()
	defer o.writing.Unlock()
	if _, err := o.WriteCloser.Write(whole); err != nil {
		return 0, err
	}
	return len(message), nil
}
