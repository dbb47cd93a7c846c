package signin

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"parley/internal/delivery/egress"
	"parley/internal/refusal"
)

// CallbackPath is where the provider sends a browser back to.
const CallbackPath = "/signin/oidc/callback"

// Provider is the operator's OpenID Connect provider. It is first contacted when someone uses it,
// so one that is down holds nothing else up.
type Provider struct {
	Name string

	issuer     string
	config     oauth2.Config
	client     *http.Client
	discovered atomic.Pointer[oidc.Provider]
}

func newProvider(settings Settings, public *url.URL, roots *x509.CertPool) (*Provider, error) {
	issuer, clientID := strings.TrimSpace(settings.OIDCIssuer), strings.TrimSpace(settings.OIDCClientID)
	if issuer == "" && clientID == "" {
		return nil, nil
	} else if issuer == "" || clientID == "" {
		return nil, errors.New("--oidc-issuer and --oidc-client-id need each other")
	}
	parsed, err := url.Parse(issuer)
	if err != nil || !isProtected(parsed) {
		return nil, fmt.Errorf("--oidc-issuer must be an https address, such as https://accounts.google.com, and not %q", issuer)
	}
	return &Provider{
		Name: cmp.Or(strings.TrimSpace(settings.OIDCName), parsed.Hostname()), issuer: issuer,
		config: oauth2.Config{
			ClientID: clientID, ClientSecret: strings.TrimSpace(settings.OIDCClientSecret),
			RedirectURL: public.String() + CallbackPath, Scopes: []string{oidc.ScopeOpenID, "profile"},
		},
		// The operator chose it, so unlike a URL from a user it may be on a private network.
		client: &http.Client{Timeout: 10 * time.Second, Transport: protectedOnly{&http.Transport{
			TLSClientConfig: &tls.Config{MinVersion: tls.VersionTLS12, RootCAs: roots}, IdleConnTimeout: time.Minute,
			Proxy: http.ProxyFromEnvironment,
		}}},
	}, nil
}

func isProtected(address *url.URL) bool {
	return address.Scheme == "https" && address.Host != "" || address.Scheme == "http" && egress.IsLoopback(address.Hostname())
}

// protectedOnly holds the provider's other addresses, and its redirects, to the rule for its issuer.
type protectedOnly struct{ next http.RoundTripper }

func (p protectedOnly) RoundTrip(request *http.Request) (*http.Response, error) {
	if !isProtected(request.URL) {
		return nil, errors.New("it is not an https address")
	}
	return p.next.RoundTrip(request)
}

func (p *Provider) discover(ctx context.Context) (*oidc.Provider, oauth2.Config, error) {
	found, config := p.discovered.Load(), p.config
	if found == nil {
		var err error
		if found, err = oidc.NewProvider(oidc.ClientContext(ctx, p.client), p.issuer); err != nil {
			return nil, config, err
		}
		if page, err := url.Parse(found.Endpoint().AuthURL); err != nil || !isProtected(page) {
			return nil, config, errors.New("its sign-in page is not an https address")
		}
		p.discovered.Store(found)
	}
	config.Endpoint = found.Endpoint()
	return found, config, nil
}

// subject redeems a code, and returns whom the provider vouches for.
func (p *Provider) subject(ctx context.Context, code, verifier, nonce string) (string, error) {
	found, config, err := p.discover(ctx)
	if err != nil {
		return "", err
	}
	tokens, err := config.Exchange(oidc.ClientContext(ctx, p.client), code, oauth2.VerifierOption(verifier))
	if refused, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		// The description may repeat the code or the secret.
		return "", fmt.Errorf("its token endpoint answered %d %q", refused.Response.StatusCode, refused.ErrorCode)
	} else if err != nil {
		return "", err
	}
	raw, _ := tokens.Extra("id_token").(string)
	token, err := found.Verifier(&oidc.Config{ClientID: config.ClientID}).Verify(ctx, raw)
	if err != nil {
		return "", err
	}
	if token.Nonce != nonce || token.Subject == "" {
		return "", errors.New("its ID token has the wrong nonce, or no subject")
	}
	return token.Subject, nil
}

// failed tells the operator why, and the visitor what to do.
func (p *Provider) failed(ctx context.Context, err error) error {
	slog.WarnContext(ctx, "the OpenID Connect provider failed", "error", err)
	return refusal.New(refusal.Unavailable, "Signing in with %s did not work.", p.Name).
		Then("Try again, or sign in another way. The server's log has the reason.")
}
