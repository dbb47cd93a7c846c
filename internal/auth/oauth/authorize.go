package oauth

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"net/url"

	"parley/internal/auth/caller"
	"parley/internal/auth/secret"
	"parley/internal/core/agent"
	"parley/internal/refusal"
)

const maxStateBytes = 4096

// Request is a harness's request for consent, checked.
type Request struct {
	Client   Client
	Audience caller.Audience
	// ReadOnly means that it asks for no more than reading.
	ReadOnly bool
	// Preregistered means that the name comes from Parley or its operator, and not from the harness.
	Preregistered bool

	issuer, redirect, state string
	challenge               []byte
}

// Bounce is a faulty request whose harness should be told, by sending the browser to Location.
type Bounce struct{ Location string }

func (*Bounce) Error() string { return "the authorization request is faulty" }

// Read checks the parameters of an authorization request. It may fetch a metadata document, so call
// it only for a person who has signed in. It fails with a refusal for the person, or a *Bounce.
func (s *Server) Read(ctx context.Context, query url.Values) (*Request, error) {
	r := &Request{issuer: s.issuer.String()}
	err := s.readClient(ctx, r, query)
	canAnswer := err == nil
	if canAnswer {
		err = s.readTerms(r, query)
	}
	failed, ok := errors.AsType[*failure](err)
	if !ok {
		return r, err
	}
	// Anyone can register a web address, so going there unasked would make this an open redirect.
	if canAnswer && (r.Preregistered || r.IsLocal()) {
		return nil, &Bounce{r.answer(url.Values{"error": {failed.Code}, "error_description": {failed.Description}})}
	}
	return nil, refusal.New(refusal.Invalid, "This harness cannot be connected.").
		Then("%s Clear the harness's saved sign-in for Parley, and start again from there.", failed.Description)
}

func (s *Server) readClient(ctx context.Context, r *Request, query url.Values) (err error) {
	if err := cmp.Or(requireSingle(query, "client_id", "redirect_uri", "state"), requirePresent(query, "client_id")); err != nil {
		return err
	}
	if r.Client, err = s.findClient(ctx, query.Get("client_id")); err != nil {
		return err
	}
	_, r.Preregistered = s.known[r.Client.ID]
	if r.redirect = query.Get("redirect_uri"); r.redirect == "" && len(r.Client.Redirects) == 1 {
		r.redirect = r.Client.Redirects[0]
	}
	if !r.Client.Accepts(r.redirect) {
		return fail("invalid_request", "The redirect_uri is not one that the harness registered.")
	}
	if r.state = query.Get("state"); len(r.state) > maxStateBytes {
		return fail("invalid_request", "The state is longer than the limit of %d bytes.", maxStateBytes)
	}
	return nil
}

func (s *Server) readTerms(r *Request, query url.Values) (err error) {
	if err := requireSingle(query, "response_type", "code_challenge", "code_challenge_method", "scope"); err != nil {
		return err
	}
	if query.Get("response_type") != "code" {
		return fail("unsupported_response_type", "The response_type must be code.")
	}
	r.challenge, err = base64.RawURLEncoding.DecodeString(query.Get("code_challenge"))
	if err != nil || len(r.challenge) != sha256.Size || query.Get("code_challenge_method") != "S256" {
		return fail("invalid_request", "PKCE is required: a code_challenge of 43 characters, with the code_challenge_method S256.")
	}
	r.ReadOnly = asksOnlyToRead(query.Get("scope"))
	r.Audience, err = s.audienceOf(query["resource"])
	r.Audience = cmp.Or(r.Audience, caller.MCP)
	return err
}

// IsLocal reports whether the code goes to a port on the person's own machine.
func (r *Request) IsLocal() bool { return withoutPort(r.redirect) != "" }

// Destination is where the code goes: a host, or for an app its scheme as well.
func (r *Request) Destination() (host string, isApp bool) {
	parsed, _ := url.Parse(r.redirect) // checked by Accepts
	if parsed.Scheme == "http" || parsed.Scheme == "https" {
		return parsed.Host, false
	}
	return parsed.Scheme + "://" + parsed.Host, true
}

// Publisher is the host of the client's metadata document, if it has one.
func (r *Request) Publisher() string {
	if parsed, err := url.Parse(r.Client.ID); err == nil && !r.Preregistered {
		return parsed.Host
	}
	return ""
}

// Allow connects the harness to one of the caller's agents, and returns where to send the browser.
func (r *Request) Allow(ctx context.Context, me *caller.Caller, address string, readOnly bool) (location string, err error) {
	code, prefix := secret.New(secret.Code), secret.Prefix(secret.New(secret.Connection))
	err = me.DB.Call(ctx, nil, "consent($1, $2, $3, $4, $5, $6, $7, $8, $9)",
		address, string(r.Audience), readOnly || r.ReadOnly, prefix, agent.SealConnectionName(me, prefix, r.Client.Title()),
		digest(r.Client.ID), digest(r.redirect), secret.Proof(code), r.challenge)
	if err != nil {
		return "", err
	}
	return r.answer(url.Values{"code": {code}}), nil
}

// Deny returns where to send the browser of a person who said no.
func (r *Request) Deny() (location string) {
	return r.answer(url.Values{"error": {"access_denied"}, "error_description": {"The person declined."}})
}

func (r *Request) answer(values url.Values) string {
	values.Set("iss", r.issuer)
	if r.state != "" {
		values.Set("state", r.state)
	}
	return withQuery(r.redirect, values)
}
