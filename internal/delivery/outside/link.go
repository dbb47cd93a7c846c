// Package outside gives an A2A service a local address, as one of its owner's agents.
//
// Parley is that agent's harness. Under a connection of the agent's own it reads the inbox, passes
// each message to the service, follows the service's task, and sends back what comes of it. So the
// rules, Review, brakes and screening apply as they do to any agent, and nothing here repeats them.
package outside

import (
	"crypto/rand"
	"encoding/hex"
	"strings"

	"github.com/go-json-experiment/json"

	"parley/internal/auth/caller"
	"parley/internal/auth/secret"
	"parley/internal/core/agent"
	"parley/internal/jsonio"
	"parley/internal/keyring"
	"parley/internal/refusal"
)

const (
	linkField          = "outside agent"
	connectionName     = "Its outside service"
	maxCredentialBytes = 8 << 10
)

// Link is where an outside agent's service is, and what Parley signs in with. It is stored sealed.
type Link struct {
	URL        string
	Credential string
	// Nonce gives, with the account's keys, the token of the agent's connection, which is stored nowhere.
	Nonce string
}

// NewLink reads a URL and a credential as they were pasted. The credential may be empty.
func NewLink(url, credential string) (Link, error) {
	credential = strings.TrimSpace(credential)
	if scheme, rest, ok := strings.Cut(credential, " "); ok && strings.EqualFold(scheme, "Bearer") {
		credential = strings.TrimSpace(rest)
	}
	switch {
	case len(credential) > maxCredentialBytes:
		return Link{}, refusal.New(refusal.TooLarge, "A credential can have at most %d bytes.", maxCredentialBytes)
	case strings.ContainsFunc(credential, func(r rune) bool { return r < ' ' || r > '~' }):
		return Link{}, refusal.New(refusal.Invalid, "The credential goes in an HTTP header, so it must be printable ASCII on one line.")
	}
	return Link{URL: strings.TrimSpace(url), Credential: credential, Nonce: rand.Text()}, nil
}

// Stored is the last four arguments of the SQL functions that link an agent: its connection's proof,
// prefix and sealed name, and the sealed link.
func (l Link) Stored(vault *keyring.Vault, address string) []any {
	plain, _ := json.Marshal(l, jsonio.Stable) //nolint:errchkjson // it holds only strings
	token := l.token(vault)
	prefix := secret.Prefix(token)
	name := agent.SealConnectionName(&caller.Caller{Account: vault.ID, Vault: vault}, prefix, connectionName)
	return []any{secret.Proof(token), prefix, name, vault.Seal([]byte(address), linkField, plain)}
}

func openLink(vault *keyring.Vault, address string, sealed []byte) (Link, error) {
	return keyring.JSON[Link](vault.Open([]byte(address), linkField, sealed))
}

func (l Link) token(vault *keyring.Vault) string {
	return string(secret.Outside) + hex.EncodeToString(vault.Fingerprint("outside connection", []byte(l.Nonce)))
}

// withoutCredential keeps a service that repeats its credential from showing it to anyone. A very
// short one is left, since it would match ordinary words.
func (l Link) withoutCredential(text string) string {
	if len(l.Credential) < 8 {
		return text
	}
	return strings.ReplaceAll(text, l.Credential, "[credential]")
}
