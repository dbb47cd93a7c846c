package e2e_test

import (
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"testing"

	"github.com/tidwall/gjson"

	"parley/internal/server"
	"parley/internal/testkit/apptest"
)

// webhookReceiver agrees to any subscription. The option lets a server reach it.
func webhookReceiver(t *testing.T) (url string, trusted apptest.Option) {
	receiver := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		_ = json.NewEncoder(w).Encode(map[string]string{"challenge": gjson.GetBytes(body, "challenge").Str})
	}))
	t.Cleanup(receiver.Close)
	return receiver.URL, func(s *server.Settings) {
		s.AllowNetworks = []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")}
		s.OutboundRoots = x509.NewCertPool()
		s.OutboundRoots.AddCert(receiver.Certificate())
	}
}

func subscribeToMail(t *testing.T, app *apptest.App, agent, url string) {
	t.Helper()
	request := fmt.Appendf(nil, `{"jsonrpc": "2.0", "id": 1, "method": "events/subscribe", "params": {
		"_meta": {"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}},
		"name": "message.received", "arguments": {"session": "hook"}, "delivery": {"mode": "webhook", "url": %q, "secret": "whsec_%s"}}}`,
		url, base64.StdEncoding.EncodeToString(make([]byte, 32)))
	answer := app.RPC(app.Tokens[agent], request, "Mcp-Protocol-Version", "2026-07-28", "Mcp-Method", "events/subscribe", "Mcp-Name", "message.received")
	if !gjson.Get(answer.Body, "result.id").Exists() {
		t.Fatalf("subscribing: %s", answer.Body)
	}
}
