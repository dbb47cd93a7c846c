package client

import (
	"bytes"
	"context"
	"errors"
	"net"
	"net/http"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"parley/internal/api"
	"parley/internal/jsonio"
)

// ForwardedRevision is the last revision of MCP in which a request needs nothing but its own parameters.
const ForwardedRevision = "2025-11-25"

const largeBody = 1 << 20

// ErrNotSent is joined to a failure that came before the server could have seen the request.
var ErrNotSent = errors.New("nothing was sent")

// Forward makes one MCP request for a model, and decodes its result. The server keeps nothing
// between requests, so it needs no connection, outlives a restart, and is safe from many goroutines.
// The error is a *jsonrpc.Error or holds a *refusal.Error.
func (c *Client) Forward(ctx context.Context, method string, params, result any) error {
	// What is wrong inside a model's arguments is for the server to say.
	body, err := json.Marshal(struct {
		Version string `json:"jsonrpc"`
		ID      int    `json:"id"`
		Method  string `json:"method"`
		Params  any    `json:"params"`
	}{"2.0", 1, method, params}, jsonio.Lenient, jsontext.PreserveRawStrings(true))
	if err != nil {
		return err
	}
	limit := answerTime + longestPoll
	if len(body) > largeBody {
		limit = uploadTime
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.Server+endpointPath, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header = http.Header{
		"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"},
		"Mcp-Protocol-Version": {ForwardedRevision}, api.PagesHeader: {api.LocalPages},
	}
	response, err := c.transport.RoundTrip(request)
	if failed, ok := errors.AsType[*net.OpError](err); ok && failed.Op == "dial" {
		return errors.Join(c.explain(err), ErrNotSent)
	} else if err != nil {
		return c.explain(err)
	}
	defer response.Body.Close()
	read := bytes.NewBuffer(make([]byte, 0, min(max(0, response.ContentLength), largeBody)+bytes.MinRead))
	if _, err := read.ReadFrom(response.Body); err != nil {
		return c.explain(err)
	}
	body = read.Bytes()
	answer := struct {
		Result any            `json:"result"`
		Error  *jsonrpc.Error `json:"error"`
	}{Result: result}
	err = json.Unmarshal(body, &answer)
	if err == nil && response.StatusCode == http.StatusOK && answer.Error == nil {
		return nil
	} else if err == nil && answer.Error != nil {
		return answer.Error
	} else if refused := refusalIn(body); refused != nil {
		return refused
	}
	return unreachable(c.Server, errors.New("it did not answer as an MCP server does"))
}

// Another returns a client for the same agent and session, to use beside this one.
func (c *Client) Another() *Client {
	return &Client{Server: c.Server, Session: c.Session, savedAgent: c.savedAgent, home: c.home, transport: c.transport}
}

// Pause waits before another attempt, a little longer each time. It reports false if ctx ended first.
func Pause(ctx context.Context) func() bool {
	var spacing backoff
	return func() bool { return spacing.pause(ctx) }
}
