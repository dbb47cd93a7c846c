package mcp

import (
	"io"
	"net/http"

	"parley/internal/auth/caller"
	"parley/internal/transport/bearer"
)

// ServeThroughSDK gives every request to the SDK, for an agent whose token is good.
func (t *Transport) ServeThroughSDK(w http.ResponseWriter, r *http.Request) {
	me, _ := t.gate.Bearer(r, caller.MCP)
	body, _ := io.ReadAll(r.Body)
	(&exchange{Response: bearer.Respond(me, w, r, t.turnAway), request: r, me: me, transport: t}).passToSDK(body)
}

// IsPlainCall reports whether a request is answered without the SDK.
func IsPlainCall(r *http.Request, body []byte) bool {
	return readPlainCall(r, body, new(plainCall)) != nil
}
