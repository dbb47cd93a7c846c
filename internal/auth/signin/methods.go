package signin

import (
	"context"
	"crypto/x509"
	"net/url"

	"github.com/go-webauthn/webauthn/webauthn"

	"parley/internal/auth/caller"
	"parley/internal/auth/secret"
	"parley/internal/auth/workdomain"
	"parley/internal/db"
	"parley/internal/delivery/smtp"
)

// Settings are the flags that concern people's sign-in.
type Settings struct {
	OIDCIssuer       string `name:"oidc-issuer" help:"An OpenID Connect provider to sign in with, such as https://accounts.google.com." placeholder:"URL"`
	OIDCClientID     string `name:"oidc-client-id" help:"Parley's client id at that provider." placeholder:"ID"`
	OIDCClientSecret string `name:"oidc-client-secret" help:"Parley's client secret at that provider, if it has one." placeholder:"SECRET"`
	OIDCName         string `name:"oidc-name" help:"What buttons call that provider. By default its host name." placeholder:"NAME"`

	PublicMailDomains []string `help:"More domains where anyone can get a mailbox, which never count as a company." placeholder:"DOMAIN"`
}

// Methods is the ways in that this server offers.
type Methods struct {
	// PasskeyOrigin is the address at which passkeys work. It is nil if there is none.
	PasskeyOrigin *url.URL
	// Provider is nil without OpenID Connect.
	Provider *Provider
	Mail     *smtp.Sender

	gate          *caller.Gate
	url           *url.URL
	webauthn      *webauthn.WebAuthn
	publicDomains workdomain.Public
}

// New checks the settings, and connects to nothing. roots, if not nil, replaces the system's
// certificate authorities.
func New(settings Settings, public *url.URL, gate *caller.Gate, sender *smtp.Sender, roots *x509.CertPool) (m *Methods, err error) {
	m = &Methods{Mail: sender, gate: gate, url: public}
	m.PasskeyOrigin, m.webauthn = relyingParty(public)
	if m.Provider, err = newProvider(settings, public, roots); err != nil {
		return nil, err
	}
	m.publicDomains, err = workdomain.ParsePublic(settings.PublicMailDomains)
	return m, err
}

// passkeyHost and issuer say which stored passkeys and links can be used now.
func (m *Methods) passkeyHost() string {
	if m.PasskeyOrigin == nil {
		return ""
	}
	return m.PasskeyOrigin.Hostname()
}

func (m *Methods) issuer() string {
	if m.Provider == nil {
		return ""
	}
	return m.Provider.issuer
}

// Browser is where a sign-in comes from.
type Browser struct {
	Cookie string
	// Client names its network, for rate limits.
	Client string
	// Host is the name and port under which it reached this server.
	Host string
	// Me is set when someone who is signed in shows again that it is them. They keep their cookie.
	Me *caller.Caller
}

func (b Browser) scope(gate *caller.Gate) db.Scope {
	if b.Me != nil {
		return b.Me.DB
	}
	return gate.DB.Anonymous()
}

// open calls a function whose last two arguments are a new session's proof and prefix, and returns
// the cookie that the browser should hold afterwards.
func (b Browser) open(ctx context.Context, gate *caller.Gate, call string, args ...any) (cookie string, err error) {
	cookie = secret.New(secret.Browser)
	err = b.scope(gate).Call(ctx, nil, call, append(args, secret.Proof(cookie), secret.Prefix(cookie))...)
	if b.Me != nil {
		cookie = b.Cookie
	}
	return cookie, err
}
