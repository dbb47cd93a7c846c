package caller

import (
	"context"
	"net/http"
	"strings"
	"time"

	"parley/internal/refusal"
)

// Audience is one of the agents' endpoints, named as its path begins. An OAuth token opens the one
// that it was issued for, and a static token opens both.
type Audience string

// The audiences.
const (
	MCP Audience = "mcp"
	A2A Audience = "a2a"
)

// The OAuth scopes.
const (
	ReadScope  = "parley:read"
	WriteScope = "parley:write"
)

// ResourceMetadataPath, followed by an endpoint's path, is where a client learns how to sign in to it.
const ResourceMetadataPath = "/.well-known/oauth-protected-resource"

// Bearer returns the agent whose token a request to an endpoint carries. If the token expires while the
// request is open, the agent's waiters are woken, so that a long poll or a stream finds out.
func (g *Gate) Bearer(r *http.Request, endpoint Audience) (*Caller, error) {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return nil, refusal.New(refusal.Unauthenticated, "The request has no bearer token.").
			Then("Sign in, or send an agent's token in the Authorization header.")
	}
	me, err := g.Agent(r.Context(), token, endpoint)
	if err == nil && !me.expiresAt.IsZero() {
		expiry := time.AfterFunc(time.Until(me.expiresAt), func() { g.DB.OnChange([]int64{me.Party}) })
		context.AfterFunc(r.Context(), func() { expiry.Stop() })
	}
	return me, err
}
