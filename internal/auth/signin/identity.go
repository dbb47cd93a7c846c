package signin

import (
	"context"
	"crypto/rand"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"parley/internal/auth/caller"
	"parley/internal/input/address"
	"parley/internal/refusal"
)

const visitingProvider = "provider"

var errNoProvider = refusal.New(refusal.Invalid, "This server has no sign-in provider.").Then("Its operator can add one with --oidc-issuer.")

// Purpose is why a browser goes to the provider.
type Purpose string

// The purposes.
const (
	ToSignIn  Purpose = "sign in"
	ToSignUp  Purpose = "sign up"
	ToLink    Purpose = "link"
	ToConfirm Purpose = "confirm"
)

// Errand is a trip to the provider.
type Errand struct {
	Purpose        Purpose
	Invite, Handle string // to sign up
	Next           string // where to go afterwards
}

type trip struct {
	Errand
	Nonce, Verifier string
}

// SendToProvider returns the address at the provider that the browser should go to.
func (m *Methods) SendToProvider(ctx context.Context, b Browser, errand Errand) (location string, err error) {
	if m.Provider == nil {
		return "", errNoProvider
	}
	if errand.Purpose == ToSignUp {
		if _, err := CheckInvite(ctx, m.gate, errand.Invite); err != nil {
			return "", err
		}
		if errand.Handle, err = address.PersonHandle(errand.Handle); err != nil {
			return "", err
		}
	}
	state, t := rand.Text()+m.startMark(b.Host), trip{errand, rand.Text(), oauth2.GenerateVerifier()}
	if err := (ceremony{m, b, visitingProvider, state}).begin(ctx, t); err != nil {
		return "", err
	}
	_, config, err := m.Provider.discover(ctx)
	if err != nil {
		return "", m.Provider.failed(ctx, err)
	}
	return config.AuthCodeURL(state, oidc.Nonce(t.Nonce), oauth2.S256ChallengeOption(t.Verifier)), nil
}

// BackFromProvider does the errand that a browser was sent on, and returns its cookie. An account
// is found by the issuer and the subject alone: no email address or name is read.
func (m *Methods) BackFromProvider(ctx context.Context, b Browser, state, code string) (cookie string, errand Errand, err error) {
	if m.Provider == nil {
		return "", errand, errNoProvider
	}
	var t trip
	if err := (ceremony{m, b, visitingProvider, state}).end(ctx, &t); err != nil {
		return "", errand, err
	}
	if code == "" {
		return "", errand, refusal.New(refusal.Invalid, "%s did not sign you in.", m.Provider.Name).Then("Try again, or sign in another way.")
	}
	subject, err := m.Provider.subject(ctx, code, t.Verifier, t.Nonce)
	if err != nil {
		return "", errand, m.Provider.failed(ctx, err)
	}
	if t.Purpose == ToLink || t.Purpose == ToConfirm {
		if b.Me, err = m.gate.Person(ctx, b.Cookie); err != nil {
			return "", errand, err
		}
	}
	switch t.Purpose {
	case ToSignUp:
		cookie, err = up(ctx, m.gate, t.Invite, t.Handle, func() (firstWay, error) { return firstWay{issuer: m.issuer(), subject: []byte(subject)}, nil })
	case ToLink:
		cookie, err = b.Cookie, b.Me.DB.Call(ctx, nil, "link_identity($1, $2)", m.issuer(), []byte(subject))
	default:
		cookie, err = b.open(ctx, m.gate, "sign_in_with_identity($1, $2, $3, $4)", m.issuer(), []byte(subject))
	}
	return cookie, t.Errand, err
}

// Unlink refuses if the provider is the caller's last way in.
func (m *Methods) Unlink(ctx context.Context, me *caller.Caller) error {
	return me.DB.Call(ctx, nil, "unlink_identity($1, $2)", m.passkeyHost(), m.issuer())
}
