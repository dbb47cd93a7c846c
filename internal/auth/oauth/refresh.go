package oauth

import (
	"context"
	"encoding/base32"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"parley/internal/auth/caller"
	"parley/internal/auth/secret"
	"parley/internal/db"
	"parley/internal/keyring"
)

// A refresh token is its family's secret, which stays the same, and a tail that changes on each
// use. So any old token is recognised, although only two hashes are kept.
const tailLength = 32

var familyLength = len(secret.New(secret.Refresh))

func newRefreshToken() string { return secret.New(secret.Refresh) + secret.New("")[:tailLength] }

// familyOf is empty for a token of another length, so that one which was cut short revokes nothing.
func familyOf(token string) string {
	if token = strings.TrimSpace(token); len(token) != familyLength+tailLength {
		return ""
	}
	return strings.ToLower(token[:familyLength])
}

// derive gives every node the same secret for the same refresh token, with nothing stored.
func derive(ring *keyring.Ring, version int, purpose, token string) string {
	return strings.ToLower(base32.StdEncoding.EncodeToString(ring.MAC(version, purpose, secret.Proof(token)))[:tailLength])
}

func (s *Server) refresh(ctx context.Context, form url.Values, audience caller.Audience) (tokens, error) {
	if err := requirePresent(form, "refresh_token"); err != nil {
		return tokens{}, err
	}
	token, readOnly := form.Get("refresh_token"), asksOnlyToRead(form.Get("scope"))
	family := familyOf(token)
	var access, successor string
	var result issuance
	// Every node holds the current key. Another is needed only for a repeat of a refresh from around a rotation.
	ring := s.ring.Snapshot()
	for _, version := range slices.Insert(ring.Versions(), 0, ring.Current()) {
		successor = family + derive(ring, version, "refresh token", token)
		access = string(secret.Token) + derive(ring, version, "access token, read-only "+strconv.FormatBool(readOnly), token)
		err := s.db.Call(ctx, &result, "refresh_tokens($1, $2, $3, $4, $5, $6, $7, $8, $9)",
			secret.Proof(family), secret.Proof(token), digest(form.Get("client_id")), db.Null(string(audience)), readOnly,
			secret.Proof(successor), secret.Proof(access), s.settings.TokenLifetime, s.settings.RefreshGrace)
		if err != nil {
			return tokens{}, err
		}
		if result.Outcome != "other_key" {
			break
		}
	}
	return result.answer(access, successor, "The refresh token has expired, was revoked, or is another client's.")
}
