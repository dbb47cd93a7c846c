package oauth

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"parley/internal/api"
	"parley/internal/auth/caller"
	"parley/internal/refusal"
)

var (
	scopes        = []string{caller.ReadScope, caller.WriteScope}
	grantTypes    = []string{"authorization_code", "refresh_token"}
	responseTypes = []string{"code"}
)

func (s *Server) describeServer(*http.Request) (any, error) {
	issuer := s.issuer.String()
	return map[string]any{
		"issuer":                                         issuer,
		"authorization_endpoint":                         issuer + AuthorizePath,
		"token_endpoint":                                 issuer + tokenPath,
		"registration_endpoint":                          issuer + registerPath,
		"revocation_endpoint":                            issuer + revokePath,
		"scopes_supported":                               scopes,
		"response_types_supported":                       responseTypes,
		"response_modes_supported":                       []string{"query"},
		"grant_types_supported":                          grantTypes,
		"code_challenge_methods_supported":               []string{"S256"},
		"token_endpoint_auth_methods_supported":          []string{"none"},
		"revocation_endpoint_auth_methods_supported":     []string{"none"},
		"authorization_response_iss_parameter_supported": true,
		// A harness that is offered documents does not fall back to registering when the fetch fails.
		"client_id_metadata_document_supported": s.settings.OfferClientDocuments,
	}, nil
}

func (s *Server) describeResource(r *http.Request) (any, error) {
	// The resource must be the very address from which the client made this one (RFC 9728, section 3.3).
	path := strings.TrimPrefix(r.URL.EscapedPath(), caller.ResourceMetadataPath)
	if audienceAt(path) == "" {
		return nil, refusal.NoSuch("resource")
	}
	// Clients insist that the resource is the URL they were given, which may be localhost for 127.0.0.1.
	resource := *s.issuer
	if s.isOwn(&url.URL{Scheme: resource.Scheme, Host: r.Host}) {
		resource.Host = r.Host
	}
	return map[string]any{
		"resource":                 resource.String() + path,
		"resource_name":            "Parley",
		"authorization_servers":    []string{s.issuer.String()},
		"scopes_supported":         scopes,
		"bearer_methods_supported": []string{"header"},
	}, nil
}

func audienceAt(path string) caller.Audience {
	switch path = strings.TrimSuffix(path, "/"); {
	case path == "" || path == "/mcp" || strings.HasPrefix(path+"/", api.Prefix+"/"):
		return caller.MCP
	case path == "/a2a" || strings.HasPrefix(path, "/a2a/"):
		return caller.A2A
	}
	return ""
}

// audienceOf finds the one endpoint that a request's resource parameters name. It is empty if there are none.
func (s *Server) audienceOf(resources []string) (audience caller.Audience, err error) {
	for _, resource := range resources {
		if resource == "" {
			continue
		}
		var named caller.Audience
		if parsed, err := url.Parse(strings.TrimSpace(resource)); err == nil && s.isOwn(parsed) && parsed.Fragment == "" {
			named = audienceAt(parsed.Path)
		}
		if named == "" || audience != "" && named != audience {
			return "", fail("invalid_target", "The resource must be either %s/mcp or an address under %[1]s/a2a.", s.issuer)
		}
		audience = named
	}
	return audience, nil
}

// isOwn reports whether a URL is on this server. Every name for loopback is the same place.
func (s *Server) isOwn(other *url.URL) bool {
	origin := func(u *url.URL) [3]string {
		host := strings.ToLower(u.Hostname())
		if slices.Contains([]string{"127.0.0.1", "::1"}, host) {
			host = "localhost"
		}
		return [3]string{u.Scheme, host, cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])}
	}
	return other.User == nil && origin(other) == origin(s.issuer)
}

// asksOnlyToRead ignores scopes that Parley does not have. With none of its own, a request asks for both.
func asksOnlyToRead(scope string) bool {
	asked := strings.Fields(scope)
	return slices.Contains(asked, caller.ReadScope) && !slices.Contains(asked, caller.WriteScope)
}
