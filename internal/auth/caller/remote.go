package caller

import (
	"context"

	"parley/internal/db"
	"parley/internal/input/address"
)

// Host is this server's, as other servers write it in addresses.
func (c *Caller) Host() string { return c.gate.Host }

// Introduce reads an address that a person makes a choice about. One on another server gets its stand-in here.
func (c *Caller) Introduce(ctx context.Context, typed string) (string, error) {
	named, err := address.Parse(typed)
	if named = named.SeenFrom(c.Host()); err == nil && named.Host != "" {
		err = c.DB.Call(ctx, nil, "introduce($1, false)", []string{named.String()})
	}
	return named.String(), err
}

// StandIns returns a caller for each of these addresses, which must all be host's. Each has a
// credential of its own, which the database gives only to door and only for that server's addresses.
func (g *Gate) StandIns(ctx context.Context, door db.Scope, host string, addresses []string) (map[string]*Caller, error) {
	ring := g.ring.Snapshot()
	proofs := make([][]byte, len(addresses))
	for i, one := range addresses {
		proofs[i] = ring.MAC(ring.Current(), "stand-in", []byte(one))
	}
	var ids []struct{ Party, Account int64 }
	if err := door.Call(ctx, &ids, "enrol($1, $2, $3)", host, addresses, proofs); err != nil {
		return nil, err
	}
	callers := make(map[string]*Caller, len(ids))
	for i, id := range ids {
		callers[addresses[i]] = &Caller{
			Party: id.Party, Account: id.Account, Address: addresses[i], DB: g.DB.As(proofs[i]).For(id.Account),
			Vault: ring.Derived(id.Account, OwnerOf(addresses[i])), gate: g,
		}
	}
	return callers, nil
}
