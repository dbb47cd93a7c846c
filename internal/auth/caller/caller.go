// Package caller works out who is calling, and holds the keys that they work with.
//
// Every operation in Parley takes a *Caller. What a Caller remembers never changes for its
// credential, and none of it is a permission: each query still presents the credential.
package caller

import (
	"context"
	"encoding/binary"
	"fmt"
	"sync/atomic"
	"time"

	"parley/internal/db"
	"parley/internal/input/address"
	"parley/internal/keyring"
)

// Caller is a signed-in person or a connected agent.
type Caller struct {
	Party      int64 // a person's is their account's id
	Account    int64
	Address    string
	Connection int64

	DB    db.Scope
	Vault *keyring.Vault // the account's keys

	gate      *Gate
	audience  Audience     // of an OAuth token
	expiresAt time.Time    // of an OAuth token, by this node's clock and never early
	checkedAt atomic.Int64 // Unix seconds
}

// IsAgent reports whether the caller is an agent and not a person.
func (c *Caller) IsAgent() bool { return c.Party != c.Account }

// Owner is the address of the account's person.
func (c *Caller) Owner() string { return OwnerOf(c.Address) }

// OwnerOf returns the person that an address belongs to.
func OwnerOf(of string) string { return address.Owner(of) }

// Check fails as unauthenticated if the credential is no longer good.
func (c *Caller) Check(ctx context.Context) error { return c.DB.Call(ctx, nil, "enter()") }

// Topics lists the ids whose changes can alter what the caller's pages show.
func (c *Caller) Topics(ctx context.Context) ([]int64, error) {
	return db.Value[[]int64](ctx, c.DB, `SELECT my_account() || my_projects()`)
}

// SealText encrypts a short text of the account's, bound to one row and field.
func (c *Caller) SealText(row int64, field, text string) []byte {
	return c.Vault.Seal(RowID(row), field, []byte(text))
}

// OpenText reverses SealText. Nothing opens as the empty text.
func (c *Caller) OpenText(row int64, field string, sealed []byte) (string, error) {
	if sealed == nil {
		return "", nil
	}
	text, err := c.Vault.Open(RowID(row), field, sealed)
	if err != nil {
		return "", fmt.Errorf("opening %s: %w", field, err)
	}
	return string(text), nil
}

// RowID is an id as associated data.
func RowID(id int64) []byte { return binary.BigEndian.AppendUint64(nil, uint64(id)) } //nolint:gosec // the bits are kept

// EmailField is the field under which an account's email address is sealed, in the account's row.
const EmailField = "email"
