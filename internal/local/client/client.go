// Package client is how the commands beside an agent reach a server. It calls the same MCP tools as
// any harness, and keeps sign-ins and wake-up cursors in the user's configuration folder.
package client

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/go-json-experiment/json"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"parley/internal/api"
	"parley/internal/refusal"
)

const (
	endpointPath = "/mcp"
	// answerTime is how long a server may take, on top of any wait that it was asked for.
	answerTime = 30 * time.Second
	uploadTime = 10 * time.Minute
)

// Args are a tool's arguments.
type Args = map[string]any

// Client is one session of one agent. It is for one goroutine at a time.
type Client struct {
	// Server is the server's address, and Session the session's name.
	Server, Session string

	savedAgent string
	home       Home
	transport  *transport
	link       *sdk.ClientSession
}

// New returns a client that connects on its first call.
func New(home Home, login Login, session string) *Client {
	return &Client{
		Server: login.Server, Session: session, savedAgent: login.Agent, home: home,
		transport: &transport{home: home, login: login, session: session},
	}
}

// SavedAgent is the agent whose saved login is in use. It is empty for a token from the environment.
func (c *Client) SavedAgent() string { return c.savedAgent }

// Close ends the connection. A later call makes a new one.
func (c *Client) Close() {
	if c.link != nil {
		_ = c.link.Close() // the server keeps nothing for a connection
		c.link = nil
	}
}

// Call runs a tool and decodes its result. What the server refuses comes back as a *refusal.Error.
func (c *Client) Call(ctx context.Context, tool string, args Args, result any) error {
	limit := answerTime
	if seconds, ok := args["wait_seconds"].(int); ok {
		limit += time.Duration(seconds) * time.Second
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	answer, err := c.exchange(ctx, tool, args)
	if err != nil {
		c.Close()
		return c.explain(err)
	}
	var text []byte
	for _, content := range answer.Content {
		switch content := content.(type) {
		case *sdk.TextContent:
			text = []byte(content.Text)
		case *sdk.ImageContent:
			if page, ok := result.(*api.AttachmentPage); ok {
				page.Picture = &api.Picture{Type: content.MIMEType, Data: content.Data}
			}
		}
	}
	if refused := refusalIn(text); answer.IsError && refused != nil {
		return refused
	} else if answer.IsError || json.Unmarshal(text, result) != nil {
		return fmt.Errorf("%s gave an answer to %s that this program cannot read", c.Server, tool)
	}
	return nil
}

func (c *Client) exchange(ctx context.Context, tool string, args Args) (_ *sdk.CallToolResult, err error) {
	if c.link == nil {
		c.link, err = sdk.NewClient(&sdk.Implementation{Name: "parley-cli"}, nil).Connect(ctx, &sdk.StreamableClientTransport{
			Endpoint: c.Server + endpointPath, HTTPClient: &http.Client{Transport: c.transport}, DisableStandaloneSSE: true, MaxRetries: -1,
		}, nil)
		if err != nil {
			return nil, err
		}
	}
	return c.link.CallTool(ctx, &sdk.CallToolParams{Name: tool, Arguments: args})
}

// explain drops the layers that the SDK and net/http put round a cause.
func (c *Client) explain(err error) error {
	if answer, ok := errors.AsType[foreignAnswer](err); ok {
		return answer
	} else if refused, ok := errors.AsType[*refusal.Error](err); ok {
		return refused
	}
	return unreachable(c.Server, err)
}

func refusalIn(text []byte) *refusal.Error {
	var failure api.Failure
	if json.Unmarshal(text, &failure) != nil || failure.Error == nil || failure.Error.Code == "" {
		return nil
	}
	return failure.Error
}

// backoff spaces attempts out, from a tenth of a second to two seconds.
type backoff struct{ delay time.Duration }

// pause reports false if ctx ended first.
func (b *backoff) pause(ctx context.Context) bool {
	b.delay = min(max(2*b.delay, 100*time.Millisecond), 2*time.Second)
	select {
	case <-time.After(b.delay):
		return true
	case <-ctx.Done():
		return false
	}
}
