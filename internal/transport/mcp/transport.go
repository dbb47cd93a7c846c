// Package mcp serves the operations of package api as tools of the Model Context Protocol.
package mcp

import (
	"context"
	"net/http"
	"net/url"

	"github.com/go-json-experiment/json"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"parley/internal/api"
	"parley/internal/api/service"
	"parley/internal/auth/caller"
	"parley/internal/core/agent"
	"parley/internal/core/message"
	"parley/internal/delivery/webhook"
)

// Transport serves every revision of MCP on one URL, and keeps no state between requests.
type Transport struct {
	gate       *caller.Gate
	service    *service.Service
	webhooks   *webhook.Hooks
	protocol   http.Handler
	origins    http.CrossOriginProtection
	url        *url.URL // the server's public address
	resultMeta []byte   // the _meta of each result in the stateless revision
}

// New returns the handler for /mcp.
func New(gate *caller.Gate, operations *service.Service, webhooks *webhook.Hooks, public *url.URL, version string) *Transport {
	t := &Transport{gate: gate, service: operations, webhooks: webhooks, url: public}
	self := &sdk.Implementation{Name: "parley", Version: version}
	t.resultMeta, _ = json.Marshal(sdk.Meta{sdk.MetaKeyServerInfo: self}) // strings always encode
	server := sdk.NewServer(self, &sdk.ServerOptions{
		Instructions: api.Instructions,
		Capabilities: &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}, Extensions: map[string]any{eventsExtension: struct{}{}}},
		SetCacheable: func(_ context.Context, _ sdk.Request, c *sdk.Cacheable) { c.CacheScope = "private" },
	})
	for _, operation := range api.Operations {
		server.AddTool(describe(operation), throughSDK(operation))
	}
	addEvents(server)
	server.AddReceivingMiddleware(noteHarness)
	t.protocol = sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, &sdk.StreamableHTTPOptions{
		Stateless:           true,
		JSONResponse:        true,
		MaxRequestBodyBytes: message.MaxRequestBytes,
		// The server checks Host against its own URL, which also suits a proxy on the same machine.
		DisableLocalhostProtection: true,
	})
	return t
}

// noteHarness records which program is on a connection, when it introduces itself.
func noteHarness(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, request sdk.Request) (sdk.Result, error) {
		result, err := next(ctx, method, request)
		if method != "initialize" && method != "server/discover" {
			return result, err
		}
		if introduced, ok := request.(interface{ ClientInfo() *sdk.Implementation }); ok && err == nil {
			if client := introduced.ClientInfo(); client != nil {
				_ = agent.NameHarness(ctx, exchangeIn(ctx).me, client.Name, client.Version) // only a hint for the owner
			}
		}
		return result, err
	}
}
