package oauth

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"parley/internal/auth/caller"
	"parley/internal/auth/secret"
	"parley/internal/db"
)

var codeVerifier = regexp.MustCompile(`^[A-Za-z0-9._~-]{43,128}$`)

type tokens struct {
	Access    string `json:"access_token"`
	Type      string `json:"token_type"`
	ExpiresIn int64  `json:"expires_in"`
	Refresh   string `json:"refresh_token"`
	Scope     string `json:"scope"`
}

// issuance is what the database made of a code or a refresh token.
type issuance struct {
	Outcome   string `json:"outcome"`
	ReadOnly  bool   `json:"read_only"`
	ExpiresIn int64  `json:"expires_in"`
}

// answer hands over the tokens if they were issued. whyUnknown explains a grant that matched nothing.
func (i issuance) answer(access, refresh, whyUnknown string) (tokens, error) {
	switch i.Outcome {
	case "issued":
		scope := strings.Join(scopes, " ")
		if i.ReadOnly {
			scope = caller.ReadScope
		}
		return tokens{access, "Bearer", i.ExpiresIn, refresh, scope}, nil
	case "reused":
		return tokens{}, fail("invalid_grant", "This was used before, so its connection has been revoked. Sign in again.")
	case "wrong_audience":
		return tokens{}, fail("invalid_target", "The person consented to another resource. Sign in again for this one.")
	}
	return tokens{}, fail("invalid_grant", "%s Sign in again.", whyUnknown)
}

func (s *Server) token(r *http.Request) (any, error) {
	form, err := readForm(r)
	if err != nil {
		return nil, err
	}
	// Some libraries send a public client's id as a Basic user name.
	if user, _, ok := r.BasicAuth(); ok && form.Get("client_id") == "" {
		id, _ := url.QueryUnescape(user) // if it is malformed, there is no id
		form.Set("client_id", id)
	}
	var grant func(context.Context, url.Values, caller.Audience) (tokens, error)
	switch form.Get("grant_type") {
	case "authorization_code":
		grant = s.exchangeCode
	case "refresh_token":
		grant = s.refresh
	default:
		return nil, fail("unsupported_grant_type", "The grant_type must be authorization_code or refresh_token.")
	}
	audience, err := s.audienceOf(form["resource"])
	if err := cmp.Or(requirePresent(form, "client_id"), err); err != nil {
		return nil, err
	}
	// A client that the operator has taken out of --clients gets no more tokens.
	id := form.Get("client_id")
	if _, listed := s.known[id]; !listed && !isDocumentURL(id) && !strings.HasPrefix(id, string(secret.Client)) {
		return nil, errUnknownClient
	}
	issued, err := grant(r.Context(), form, audience)
	// A harness registers again only when it is told that its id is unknown.
	if err != nil && !isDocumentURL(id) {
		if _, err := s.findClient(r.Context(), id); errors.Is(err, errUnknownClient) {
			return nil, err
		}
	}
	return issued, err
}

func (s *Server) exchangeCode(ctx context.Context, form url.Values, audience caller.Audience) (tokens, error) {
	if err := requirePresent(form, "code", "code_verifier"); err != nil {
		return tokens{}, err
	}
	verifier := form.Get("code_verifier")
	if !codeVerifier.MatchString(verifier) {
		return tokens{}, fail("invalid_grant", "A code_verifier is 43 to 128 letters, digits and the characters - . _ ~")
	}
	var redirect []byte // OAuth 2.1 leaves it out, since PKCE does its work
	if uri := form.Get("redirect_uri"); uri != "" {
		redirect = digest(uri)
	}
	access, refresh := secret.New(secret.Token), newRefreshToken()
	var result issuance
	err := s.db.Call(ctx, &result, "exchange_code($1, $2, $3, $4, $5, $6, $7, $8, $9)",
		secret.Proof(form.Get("code")), []byte(verifier), digest(form.Get("client_id")), redirect, db.Null(string(audience)),
		secret.Proof(familyOf(refresh)), secret.Proof(refresh), secret.Proof(access), s.settings.TokenLifetime)
	if err != nil {
		return tokens{}, err
	}
	return result.answer(access, refresh, "The code has expired or was revoked, or the code_verifier, client_id or redirect_uri is not the one that it was issued for.")
}

// revoke ends the connection of an access or refresh token. Whoever holds one may do that, and the
// answer does not say whether it was alive.
func (s *Server) revoke(r *http.Request) (any, error) {
	form, err := readForm(r)
	if err := cmp.Or(err, requirePresent(form, "token")); err != nil {
		return nil, err
	}
	token := form.Get("token")
	return struct{}{}, s.db.Call(r.Context(), nil, "revoke_token($1, $2)", secret.Proof(token), secret.Proof(familyOf(token)))
}
