package signin

import (
	"context"
	"net/url"
	"strings"

	"github.com/go-webauthn/webauthn/protocol"
	"github.com/go-webauthn/webauthn/webauthn"

	"parley/internal/auth/caller"
	"parley/internal/db"
	"parley/internal/delivery/egress"
	"parley/internal/refusal"
)

const (
	addingPasskey = "add passkey"
	usingPasskey  = "use passkey"
)

var (
	errNoPasskeys = refusal.New(refusal.Invalid, "Passkeys need a host name, and this server's address has none.").
			Then("Its operator can give it one with --url.")
	errBadPasskey = refusal.New(refusal.Invalid, "The passkey's answer could not be verified.").Then("Try again, or use another passkey.")
)

// relyingParty gives nothing for an address that WebAuthn does not allow, such as an IP address.
// A server on loopback also answers as localhost, which it does allow.
func relyingParty(public *url.URL) (*url.URL, *webauthn.WebAuthn) {
	origin := *public
	if origin.Scheme == "http" && egress.IsLoopback(origin.Hostname()) {
		origin.Host = strings.TrimSuffix("localhost:"+origin.Port(), ":")
	}
	party, err := webauthn.New(&webauthn.Config{
		RPID: origin.Hostname(), RPDisplayName: "Parley", RPOrigins: []string{origin.String()},
		AuthenticatorSelection: protocol.AuthenticatorSelection{
			ResidentKey: protocol.ResidentKeyRequirementRequired, RequireResidentKey: new(true),
			UserVerification: protocol.VerificationRequired,
		},
		// Safari can report "appid" unasked. No extension's output is used here.
		ExtensionsUnsolicitedOutputPolicy: protocol.UnsolicitedOutputPolicyIgnore,
	})
	if err != nil {
		return nil, nil
	}
	return &origin, party
}

// holder is an account as the WebAuthn library sees it.
type holder struct {
	id       int64
	handle   string
	passkeys []webauthn.Credential
}

func (h holder) WebAuthnID() []byte                         { return caller.RowID(h.id) }
func (h holder) WebAuthnName() string                       { return h.handle }
func (h holder) WebAuthnDisplayName() string                { return "@" + h.handle }
func (h holder) WebAuthnCredentials() []webauthn.Credential { return h.passkeys }

func holderOf(me *caller.Caller) holder { return holder{id: me.Account, handle: me.Address[1:]} }

// PasskeyCreation returns the options for navigator.credentials.create. It first asks what could
// refuse the passkey later, since by then the device would hold one that opens nothing.
func (m *Methods) PasskeyCreation(ctx context.Context, b Browser, name string) (any, error) {
	if m.webauthn == nil {
		return nil, errNoPasskeys
	}
	if _, err := sealPasskeyName(b.Me, name); err != nil {
		return nil, err
	}
	if err := b.Me.DB.Call(ctx, nil, "may_add_passkey()"); err != nil {
		return nil, err
	}
	passkeys, err := m.Passkeys(ctx, b.Me)
	if err != nil {
		return nil, err
	}
	var held []protocol.CredentialDescriptor
	for _, passkey := range passkeys {
		held = append(held, protocol.CredentialDescriptor{Type: protocol.PublicKeyCredentialType, CredentialID: passkey.keyID})
	}
	creation, session, err := m.webauthn.BeginRegistration(holderOf(b.Me), webauthn.WithExclusions(held))
	if err != nil {
		return nil, err
	}
	return creation.Response, ceremony{m, b, addingPasskey, session.Challenge}.begin(ctx, session)
}

// AddPasskey stores the passkey that a browser made from PasskeyCreation's options.
func (m *Methods) AddPasskey(ctx context.Context, b Browser, name, answer string) error {
	sealedName, err := sealPasskeyName(b.Me, name)
	if err != nil {
		return err
	}
	parsed, err := protocol.ParseCredentialCreationResponseBytes([]byte(answer))
	if err != nil {
		return errBadPasskey
	}
	session, err := m.passkeySession(ctx, b, addingPasskey, parsed.Response.CollectedClientData.Challenge)
	if err != nil {
		return err
	}
	made, err := m.webauthn.CreateCredential(holderOf(b.Me), session, parsed)
	if err != nil {
		return errBadPasskey
	}
	return b.Me.DB.Call(ctx, nil, "add_passkey($1, $2, $3, $4, $5, $6, $7)",
		made.ID, m.passkeyHost(), b.Me.SealText(b.Me.Account, passkeyIDField, string(made.ID)), sealedName,
		made.PublicKey, made.Flags.BackupEligible, int64(made.Authenticator.SignCount))
}

// PasskeyRequest returns the options for navigator.credentials.get. They name no account.
func (m *Methods) PasskeyRequest(ctx context.Context, b Browser) (any, error) {
	if m.webauthn == nil {
		return nil, errNoPasskeys
	}
	request, session, err := m.webauthn.BeginDiscoverableLogin(webauthn.WithUserVerification(protocol.VerificationRequired))
	if err != nil {
		return nil, err
	}
	return request.Response, ceremony{m, b, usingPasskey, session.Challenge}.begin(ctx, session)
}

// WithPasskey signs in with a browser's answer to PasskeyRequest, and returns its cookie.
func (m *Methods) WithPasskey(ctx context.Context, b Browser, answer string) (cookie string, err error) {
	parsed, err := protocol.ParseCredentialRequestResponseBytes([]byte(answer))
	if err != nil {
		return "", errBadPasskey
	}
	session, err := m.passkeySession(ctx, b, usingPasskey, parsed.Response.CollectedClientData.Challenge)
	if err != nil {
		return "", err
	}
	stored, err := db.One[struct {
		Account        int64
		PublicKey      []byte
		BackupEligible bool
	}](ctx, m.gate.DB.Anonymous(), "passkey", `SELECT * FROM passkey_verifier($1)`, parsed.RawID)
	if err != nil {
		return "", err
	}
	owner := holder{id: stored.Account, passkeys: []webauthn.Credential{
		{ID: parsed.RawID, PublicKey: stored.PublicKey, Flags: webauthn.CredentialFlags{BackupEligible: stored.BackupEligible}},
	}}
	if _, err := m.webauthn.ValidateDiscoverableLogin(func(_, _ []byte) (webauthn.User, error) { return owner, nil }, session, parsed); err != nil {
		return "", errBadPasskey
	}
	return b.open(ctx, m.gate, "sign_in_with_passkey($1, $2, $3, $4)", parsed.RawID, int64(parsed.Response.AuthenticatorData.Counter))
}

func (m *Methods) passkeySession(ctx context.Context, b Browser, kind, challenge string) (session webauthn.SessionData, err error) {
	if m.webauthn == nil {
		return session, errNoPasskeys
	}
	err = ceremony{m, b, kind, challenge}.end(ctx, &session)
	return session, err
}
