// Package secret makes the credentials that Parley hands out, and the one-way proofs that stand
// for them in the database.
package secret

import (
	"crypto/rand"
	"crypto/sha256"
	"strings"
)

// Kind is the start of a secret. It lets people and credential scanners tell what one is for.
type Kind string

// The kinds of secret.
const (
	Token   Kind = "parley_"
	Browser Kind = "browser_"
	Invite  Kind = "invite_"

	Recovery  Kind = "recovery_"
	EmailLink Kind = "email_"

	Code       Kind = "code_"
	Refresh    Kind = "refresh_"
	Client     Kind = "client_"
	Connection Kind = "oauth_" // only its prefix is used, to name an OAuth connection

	Outside Kind = "outside_" // an outside agent's connection, which never leaves the server
)

// shownLength is how many random characters a prefix reveals: 20 bits.
const shownLength = 4

// New makes a secret of lower-case letters, digits and one underscore, which a double click
// selects whole. It keeps at least 128 random bits beyond what Prefix shows.
func New(kind Kind) string {
	return string(kind) + strings.ToLower(rand.Text()[:shownLength+2]+rand.Text())
}

// Proof is what stands for a secret in a query. The database stores only a hash of the proof, so
// a copy of the database signs nobody in. Letter case and surrounding spaces make no difference.
func Proof(text string) []byte {
	proof := sha256.Sum256([]byte(clean(text)))
	return proof[:]
}

// Prefix is enough of a secret to recognise it in a list, such as "parley_k3vq".
func Prefix(text string) string {
	text = clean(text)
	return text[:min(len(text), strings.IndexByte(text, '_')+1+shownLength)]
}

func clean(text string) string { return strings.ToLower(strings.TrimSpace(text)) }
