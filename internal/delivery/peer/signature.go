package peer

import (
	"crypto"
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/base64"
	"net/http"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
	"github.com/google/uuid"

	"parley/internal/input/address"
	"parley/internal/keyring"
	"parley/internal/refusal"
)

const (
	// tokenType keeps a token that was signed for anything else from counting here.
	tokenType = "parley+jwt" //nolint:gosec // a media type
	// maxSkew is how far a request's time may be from its receiver's, either way.
	maxSkew = 5 * time.Minute
)

// Key is a server's signing key.
type Key struct{ private func() ed25519.PrivateKey }

// KeyFromSeed makes the key with this 32-byte seed.
func KeyFromSeed(seed []byte) Key {
	private := ed25519.NewKeyFromSeed(seed)
	return Key{func() ed25519.PrivateKey { return private }}
}

// KeyOf makes this server's key, which is stored nowhere. A new salt or a new key-encryption key replaces it.
func KeyOf(ring *keyring.Ring, salt uuid.UUID) Key {
	ring = ring.Snapshot()
	return KeyFromSeed(ring.MAC(ring.Current(), "server signing key", salt[:]))
}

// Public is the key as it is published. Its id is its RFC 7638 thumbprint.
func (k Key) Public() jose.JSONWebKey {
	public := jose.JSONWebKey{Key: k.private().Public(), Algorithm: string(jose.EdDSA), Use: "sig"}
	thumbprint, _ := public.Thumbprint(crypto.SHA256) // fails only for other kinds of key
	public.KeyID = base64.RawURLEncoding.EncodeToString(thumbprint)
	return public
}

// Claims are what a request's signature covers.
type Claims struct {
	From     string `json:"iss"`
	To       string `json:"aud"`
	IssuedAt int64  `json:"iat"`
	Digest   string `json:"sha256"` // of the envelope
}

func digestOf(envelope []byte) string {
	sum := sha256.Sum256(envelope)
	return base64.StdEncoding.EncodeToString(sum[:])
}

// Sign makes the token with which one server sends an envelope to another.
func (k Key) Sign(from, to string, at time.Time, envelope []byte) (string, error) {
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.EdDSA, Key: jose.JSONWebKey{Key: k.private(), KeyID: k.Public().KeyID}},
		new(jose.SignerOptions).WithType(tokenType))
	if err != nil {
		return "", err
	}
	return jwt.Signed(signer).Claims(Claims{From: from, To: to, IssuedAt: at.Unix(), Digest: digestOf(envelope)}).Serialize()
}

// The codes with which a whole request is refused, beside the usual ones.
const (
	NotListed     refusal.Code = "not_listed"
	badSignature  refusal.Code = "bad_signature"
	wrongTime     refusal.Code = "wrong_time"
	wrongServer   refusal.Code = "wrong_server"
	keysNotLoaded refusal.Code = "keys_unreachable"
)

var errBadSignature = refusal.New(badSignature, "The request is not signed with a key that its server publishes.").Then("Sign it as the protocol says.")

// token is a request's signature, before it is believed.
type token struct {
	Claims
	parsed *jwt.JSONWebToken
}

// readToken refuses what it can without the sender's keys.
func readToken(text, ownHost string, now time.Time) (t token, err error) {
	t.parsed, err = jwt.ParseSigned(text, []jose.SignatureAlgorithm{jose.EdDSA})
	switch {
	case err != nil || t.parsed.Headers[0].ExtraHeaders[jose.HeaderType] != tokenType ||
		t.parsed.UnsafeClaimsWithoutVerification(&t.Claims) != nil || !address.IsHost(t.From):
		return t, errBadSignature
	case t.To != ownHost:
		return t, refusal.New(wrongServer, "This request is for another server. This one is %s.", ownHost).Then("Use that name.")
	case t.IssuedAt < now.Add(-maxSkew).Unix() || t.IssuedAt > now.Add(maxSkew).Unix():
		return t, refusal.New(wrongTime, "The request's time is more than five minutes from this server's.").Then("Check both clocks.")
	}
	return t, nil
}

func (t token) keyID() string { return t.parsed.Headers[0].KeyID }

func (t token) isSignedBy(keys jose.JSONWebKeySet) bool {
	for _, key := range keys.Key(t.keyID()) {
		if public, ok := key.Key.(ed25519.PublicKey); ok && t.parsed.Claims(public) == nil {
			return true
		}
	}
	return false
}

// StatusOf is the HTTP status with which a whole request is refused.
func StatusOf(refused *refusal.Error) int {
	switch refused.Code {
	case badSignature, wrongTime, wrongServer, keysNotLoaded:
		return http.StatusUnauthorized
	case NotListed:
		return http.StatusForbidden
	}
	return refused.Status()
}
