package caller

import (
	"context"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"parley/internal/db"
	"parley/internal/keyring"
	"parley/internal/refusal"
)

// WrappedVault is an account's keys as the database holds them.
type WrappedVault struct {
	ID      int64  `json:"id"`
	Version int    `json:"version"`
	Wrapped []byte `json:"wrapped"`
}

// Unwrap opens an account's keys with the key-encryption key.
func (g *Gate) Unwrap(w WrappedVault) (*keyring.Vault, error) {
	if vault, ok := g.vaults.Get(w.ID); ok {
		return vault, nil
	}
	vault, err := g.ring.Unwrap(w.ID, w.Version, w.Wrapped)
	if err != nil {
		return nil, fmt.Errorf("unwrapping an account's keys: %w", err)
	}
	g.vaults.Add(w.ID, vault)
	return vault, nil
}

// ScanVault reads a row that ends in a vault's account_id, key_version and wrapped, and opens that vault.
// The columns before those go into the others. With no row, there is no vault and no error.
func (g *Gate) ScanVault(row pgx.Row, others ...any) (*keyring.Vault, error) {
	var w WrappedVault
	if err := row.Scan(append(others, &w.ID, &w.Version, &w.Wrapped)...); errors.Is(err, pgx.ErrNoRows) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return g.Unwrap(w)
}

// Unwrap opens another account's keys, which the database has handed to this caller.
func (c *Caller) Unwrap(w WrappedVault) (*keyring.Vault, error) { return c.gate.Unwrap(w) }

// CachedVault returns keys that this node has unwrapped before.
func (c *Caller) CachedVault(id int64) (*keyring.Vault, bool) { return c.gate.vaults.Get(id) }

// VaultOf returns the keys of the caller's account or of one of their projects. Call it only with
// an id that the database has just given this caller.
func (c *Caller) VaultOf(ctx context.Context, id int64) (*keyring.Vault, error) {
	if id == c.Account {
		return c.Vault, nil
	}
	if vault, ok := c.gate.vaults.Get(id); ok {
		return vault, nil
	}
	vaults, err := c.Vaults(ctx)
	if err != nil {
		return nil, err
	}
	for _, vault := range vaults {
		if vault.ID == id {
			return vault, nil
		}
	}
	return nil, refusal.NoSuch("project")
}

// Vaults returns the keys of the caller's account and of each project that they read.
func (c *Caller) Vaults(ctx context.Context) ([]*keyring.Vault, error) {
	return c.VaultsAnd(ctx, func(*pgx.Batch) {})
}

// VaultsAnd is Vaults, with the reads that more queues in the same round trip.
func (c *Caller) VaultsAnd(ctx context.Context, more func(*pgx.Batch)) ([]*keyring.Vault, error) {
	var projects []struct {
		ID      int64
		Wrapped []byte
	}
	err := c.DB.ReadAfter(ctx, "enter()", func(batch *pgx.Batch) {
		db.QueueRows(batch, &projects, `SELECT * FROM project_keys()`)
		more(batch)
	})
	if err != nil {
		return nil, err
	}
	vaults := []*keyring.Vault{c.Vault}
	for _, project := range projects {
		vault, ok := c.gate.vaults.Get(project.ID)
		if !ok {
			if vault, err = c.Vault.UnwrapVault(project.ID, project.Wrapped); err != nil {
				return nil, fmt.Errorf("unwrapping a project's keys: %w", err)
			}
			c.gate.vaults.Add(project.ID, vault)
		}
		vaults = append(vaults, vault)
	}
	return vaults, nil
}

// NewVault makes the keys, and with them the id, of a new account or project.
func NewVault() *keyring.Vault {
	var id [8]byte
	rand.Read(id[:])
	return keyring.NewVault(int64(binary.BigEndian.Uint64(id[:]) >> 1))
}

// NewAccountKeys is the keys that a new account is stored with.
type NewAccountKeys struct {
	Vault   *keyring.Vault
	Wrapped WrappedVault
	HomeID  int64
	HomeKey []byte // the home project's keys, under the account's
}

// MakeAccountKeys makes the keys of a new account and of its home project.
func MakeAccountKeys(ring *keyring.Ring) NewAccountKeys {
	vault, home := NewVault(), NewVault()
	ring = ring.Snapshot()
	return NewAccountKeys{
		Vault:   vault,
		Wrapped: WrappedVault{ID: vault.ID, Version: ring.Current(), Wrapped: ring.Wrap(vault)},
		HomeID:  home.ID,
		HomeKey: vault.WrapVault(home),
	}
}

// MakeAccountKeys is MakeAccountKeys under this server's key-encryption key.
func (g *Gate) MakeAccountKeys() NewAccountKeys { return MakeAccountKeys(g.ring) }
