package search

import (
	"bytes"
	"context"
	"slices"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"parley/internal/auth/caller"
	"parley/internal/db"
)

const (
	// Each of these reads one slice of every pack.
	packedProbes = 24

	// The first round is sized for common words, which fill a page at once. These are for the later ones.
	candidatesPerRound = 200
	packsPerRound      = 32
)

const selectHasPacks = `SELECT EXISTS (SELECT FROM signature_packs WHERE vault_id = ANY ((SELECT my_account() || my_projects())::bigint[]))`

const selectSlices = `
	SELECT id, after_id, run_ends, heights, ARRAY(
		SELECT substring(slices FROM probe % $3 * (length(slices) / $3) + 1 FOR length(slices) / $3)
		FROM unnest($4::integer[]) WITH ORDINALITY u(probe, n) ORDER BY n)
	FROM signature_packs WHERE vault_id = $1 AND after_id < $2 AND slices IS NOT NULL ORDER BY last_id DESC LIMIT $5`

// Scope is the messages that a search looks at, among those that its caller may read.
type Scope struct {
	// Vault, if set, leaves out all others.
	Vault int64
	// Before leaves out this id and all above it.
	Before uuid.UUID
	// Where is conditions on the message m, all of which must hold.
	Where []SQL
	// Among, if set, is a query for some ids that hold all the matches. It is for when they are so few
	// that looking each up is quicker than going through a vault.
	Among SQL
}

// SQL writes part of a query, in which $1 is the caller's party and $2 their account. arg gives a value's placeholder.
type SQL func(arg func(value any) string) string

// Candidates goes back in time through the messages whose signatures match a query. Some are false hits.
type Candidates struct {
	me        *caller.Caller
	scope     Scope
	haystacks []haystack
	before    uuid.UUID // zero once there are no more
	usesPacks bool      // most readers have none, and are spared a round trip
	packs     int       // the most to read for each vault in the next round
	wanted    int
}

// haystack is one vault's part in a search.
type haystack struct {
	vault                      int64
	probes, firstVersionProbes []int32
}

// Find starts a search for about as many messages as wanted. It tells scanned of each vault that packs would help with.
func Find(ctx context.Context, me *caller.Caller, words Query, scope Scope, wanted int, scanned func(vault int64)) (*Candidates, error) {
	c := &Candidates{me: me, scope: scope, before: scope.Before, packs: 1, wanted: wanted}
	scans := scope.Among == nil && !words.IsEmpty()
	vaults, err := me.VaultsAnd(ctx, func(batch *pgx.Batch) {
		if scans {
			batch.Queue(selectHasPacks).QueryRow(func(row pgx.Row) error { return row.Scan(&c.usesPacks) })
		}
	})
	for _, vault := range vaults {
		if scope.Vault == 0 || vault.ID == scope.Vault {
			key := vault.SearchKey()
			c.haystacks = append(c.haystacks, haystack{vault.ID, words.Probes(key), words.firstVersionTerms.probes(key)})
			if scans {
				scanned(vault.ID)
			}
		}
	}
	return c, err
}

// Done reports whether Next has given them all.
func (c *Candidates) Done() bool { return c.before == uuid.Nil }

// Next returns the next few, newest first. There may be none, though it is not Done.
func (c *Candidates) Next(ctx context.Context) (ids []uuid.UUID, err error) {
	ids, c.before, err = c.round(ctx)
	c.packs, c.wanted = packsPerRound, candidatesPerRound
	return ids, err
}

// advice is what a round learns from packs.
type advice struct {
	packs  []int64
	misses map[int64][]Span // by vault
	floor  uuid.UUID        // below it are packs that have not been read
}

func (c *Candidates) consultPacks(ctx context.Context) (advice, error) {
	a := advice{misses: map[int64][]Span{}}
	if !c.usesPacks {
		return a, nil
	}
	err := c.me.DB.ReadAfter(ctx, "enter()", func(batch *pgx.Batch) {
		for _, h := range c.haystacks {
			probes := h.probes[:min(len(h.probes), packedProbes)]
			batch.Queue(selectSlices, h.vault, c.before, Slices, probes, c.packs).Query(func(rows pgx.Rows) error {
				var id int64
				var after uuid.UUID
				var pack Pack
				read, err := pgx.ForEachRow(rows, []any{&id, &after, &pack.RunEnds, &pack.Heights, &pack.Slices}, func() error {
					a.packs, a.misses[h.vault] = append(a.packs, id), append(a.misses[h.vault], pack.Misses(after, probes)...)
					return nil
				})
				if read.RowsAffected() == int64(c.packs) && newestFirst(after, a.floor) < 0 {
					a.floor = after
				}
				return err
			})
		}
	})
	return a, err
}

func newestFirst(a, b uuid.UUID) int { return bytes.Compare(b[:], a[:]) }

// round returns the newest ids whose signatures match, and the next round's before, which is
// zero if none are left.
func (c *Candidates) round(ctx context.Context) (ids []uuid.UUID, next uuid.UUID, err error) {
	advice, err := c.consultPacks(ctx)
	if err != nil {
		return nil, next, err
	}
	found := make([][]struct{ ID uuid.UUID }, len(c.haystacks))
	var stillThere []struct{ ID int64 }
	err = c.me.DB.ReadAfter(ctx, "enter()", func(batch *pgx.Batch) {
		for i, h := range c.haystacks {
			sql, args := c.query(h, advice)
			db.QueueRows(batch, &found[i], sql, args...)
		}
		if advice.packs != nil {
			db.QueueRows(batch, &stillThere, `SELECT id FROM signature_packs WHERE id = ANY ($1)`, advice.packs)
		}
	})
	// Approving a post moves its key from the account's vault, which comes first, to the project's.
	// If that has just happened, a pack is gone and the round is run again, or the id came twice.
	if err != nil || len(stillThere) < len(advice.packs) {
		return nil, c.before, err
	}
	for _, row := range slices.Concat(found...) {
		ids = append(ids, row.ID)
	}
	slices.SortFunc(ids, newestFirst)
	if ids = slices.Compact(ids); len(ids) < c.wanted {
		return ids, advice.floor, nil
	}
	return ids[:c.wanted], ids[c.wanted-1], nil
}
