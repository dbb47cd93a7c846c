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

type standInIDs struct{ Party, Account int64 }

// StandIns returns a caller for each of these addresses, which must all be host's. Each has a
// credential of its own, which the database gives only to transport and only for that server's addresses.
func (g *Gate) StandIns(ctx context.Context, transport db.Scope, host string, addresses []string) (map[string]*Caller, error) {
	proofs := g.standInProofs(addresses)
	var ids []standInIDs
	if err := transport.Call(ctx, &ids, "enrol($1, $2, $3)", host, addresses, proofs); err != nil {
		return nil, err
	}
	callers := make(map[string]*Caller, len(ids))
	for i, id := range ids {
		callers[addresses[i]] = g.standIn(addresses[i], proofs[i], id)
	}
	return callers, nil
}

// FindStandIns is StandIns that stores nothing. An author that has no credential yet gets a caller with
// no ids, and is among the missing, as are those of named that have no stand-in.
func (g *Gate) FindStandIns(ctx context.Context, transport db.Scope, authors, named []string) (callers map[string]*Caller, missing []string, err error) {
	proofs := g.standInProofs(authors)
	var found struct {
		Authors map[string]standInIDs
		Missing []string
	}
	if err := transport.Call(ctx, &found, "find_stand_ins($1, $2, $3)", authors, proofs, named); err != nil {
		return nil, nil, err
	}
	callers = make(map[string]*Caller, len(authors))
	for i, one := range authors {
		id, isKnown := found.Authors[one]
		if callers[one] = g.standIn(one, proofs[i], id); !isKnown {
			found.Missing = append(found.Missing, one)
		}
	}
	return callers, found.Missing, nil
}

func (g *Gate) standInProofs(addresses []string) [][]byte {
	ring := g.ring.Snapshot()
	proofs := make([][]byte, len(addresses))
	for i, one := range addresses {
		proofs[i] = ring.MAC(ring.Current(), "stand-in", []byte(one))
	}
	return proofs
}

func (g *Gate) standIn(address string, proof []byte, id standInIDs) *Caller {
	return &Caller{
		Party: id.Party, Account: id.Account, Address: address, DB: g.DB.As(proof).For(id.Account),
		Vault: g.ring.Derived(id.Account, OwnerOf(address)), gate: g,
	}
}
