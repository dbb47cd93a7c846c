package message

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"parley/internal/auth/caller"
	"parley/internal/core/search"
	"parley/internal/db"
)

const (
	// The first probes are spelled out in the SQL, since they reject nearly every row.
	inlineProbes = 8
	// Each of these reads one slice of every pack.
	packedProbes = 24
)

// signatureMatches tests k.signature against the probes in $6 and after.
var signatureMatches = func() string {
	var sql strings.Builder
	for i := range inlineProbes {
		fmt.Fprintf(&sql, "get_bit(k.signature, $%d::integer %% bit_length(k.signature)) = 1 AND ", 7+i)
	}
	return sql.String() + "NOT EXISTS (SELECT FROM unnest($6::integer[]) probe WHERE get_bit(k.signature, probe % bit_length(k.signature)) = 0 OFFSET 0)"
}()

const selectHasPacks = `SELECT EXISTS (SELECT FROM signature_packs WHERE vault_id = ANY ((SELECT my_account() || my_projects())::bigint[]))`

const selectSlices = `
	SELECT id, after_id, run_ends, heights, ARRAY(
		SELECT substring(slices FROM probe % $3 * (length(slices) / $3) + 1 FOR length(slices) / $3)
		FROM unnest($4::integer[]) WITH ORDINALITY u(probe, n) ORDER BY n)
	FROM signature_packs WHERE vault_id = $1 AND after_id < $2 AND slices IS NOT NULL ORDER BY last_id DESC LIMIT $5`

var (
	selectCandidates = `
		SELECT unnest(ARRAY(
			SELECT k.message_id FROM message_keys k
			WHERE k.vault_id = $3 AND k.message_id > span.after AND k.message_id <= span.last AND k.message_id < $4 AND k.message_id >= $17
			AND ` + signatureMatches + `
			AND EXISTS (SELECT FROM messages m WHERE m.id = k.message_id AND ` + notInMyTrash + ` OFFSET 0)
			ORDER BY k.message_id DESC LIMIT $5))
		FROM unnest($15::uuid[], $16::uuid[]) WITH ORDINALITY span(after, last, n) ORDER BY span.n LIMIT $5`
	selectCandidatesInThread = `
		SELECT m.id FROM (SELECT id FROM messages WHERE thread_id = $15 OFFSET 0) m,
		LATERAL (SELECT signature FROM message_keys WHERE vault_id = $3 AND message_id = m.id OFFSET 0) k
		WHERE $3 IN ($2, (SELECT project_id FROM threads WHERE id = $15)) AND m.id < $4 AND ` + signatureMatches + ` AND ` + notInMyTrash + ` ORDER BY m.id DESC LIMIT $5`
)

// haystack is one vault's part in a search.
type haystack struct {
	vault  int64
	probes []int32
}

// round is one step of a search, back in time from before.
type round struct {
	haystacks []haystack
	thread    uuid.UUID // if set, only its messages are looked at
	before    uuid.UUID
	hasPacks  bool // most readers have none, and are spared a round trip
	packs     int  // the most to read for each vault
	wanted    int
}

// advice is what a round learns from packs.
type advice struct {
	packs  []int64
	misses map[int64][]search.Span // by vault
	floor  uuid.UUID               // below it are packs that have not been read
}

func (r round) consultPacks(ctx context.Context, me *caller.Caller) (advice, error) {
	a := advice{misses: map[int64][]search.Span{}}
	if !r.hasPacks || r.thread != uuid.Nil {
		return a, nil
	}
	err := me.DB.ReadAfter(ctx, "enter()", func(batch *pgx.Batch) {
		for _, h := range r.haystacks {
			probes := h.probes[:min(len(h.probes), packedProbes)]
			batch.Queue(selectSlices, h.vault, r.before, search.Slices, probes, r.packs).Query(func(rows pgx.Rows) error {
				var id int64
				var after uuid.UUID
				var pack search.Pack
				read, err := pgx.ForEachRow(rows, []any{&id, &after, &pack.RunEnds, &pack.Heights, &pack.Slices}, func() error {
					a.packs, a.misses[h.vault] = append(a.packs, id), append(a.misses[h.vault], pack.Misses(after, probes)...)
					return nil
				})
				if read.RowsAffected() == int64(r.packs) && newestFirst(after, a.floor) < 0 {
					a.floor = after
				}
				return err
			})
		}
	})
	return a, err
}

func newestFirst(a, b uuid.UUID) int { return bytes.Compare(b[:], a[:]) }

// candidates returns the newest ids whose signatures match, and the next round's before, which is
// zero if none are left.
func (r round) candidates(ctx context.Context, me *caller.Caller) (ids []uuid.UUID, next uuid.UUID, err error) {
	advice, err := r.consultPacks(ctx, me)
	if err != nil {
		return nil, next, err
	}
	found := make([][]struct{ ID uuid.UUID }, len(r.haystacks))
	var stillThere []struct{ ID int64 }
	err = me.DB.ReadAfter(ctx, "enter()", func(batch *pgx.Batch) {
		for i, h := range r.haystacks {
			sql, args := r.query(me, h, advice)
			db.QueueRows(batch, &found[i], sql, args...)
		}
		if advice.packs != nil {
			db.QueueRows(batch, &stillThere, `SELECT id FROM signature_packs WHERE id = ANY ($1)`, advice.packs)
		}
	})
	// Approving a post moves its key from the account's vault, which comes first, to the project's.
	// If that has just happened, a pack is gone and the round is run again, or the id came twice.
	if err != nil || len(stillThere) < len(advice.packs) {
		return nil, r.before, err
	}
	for _, row := range slices.Concat(found...) {
		ids = append(ids, row.ID)
	}
	slices.SortFunc(ids, newestFirst)
	if ids = slices.Compact(ids); len(ids) < r.wanted {
		return ids, advice.floor, nil
	}
	return ids[:r.wanted], ids[r.wanted-1], nil
}

func (r round) query(me *caller.Caller, h haystack, a advice) (sql string, args []any) {
	args = []any{me.Party, me.Account, h.vault, r.before, r.wanted, h.probes[inlineProbes:]}
	for _, probe := range h.probes[:inlineProbes] {
		args = append(args, probe)
	}
	if r.thread != uuid.Nil {
		return selectCandidatesInThread, append(args, r.thread)
	}
	var afters, lasts [][16]byte
	for _, span := range search.Around(a.misses[h.vault]) {
		afters, lasts = append(afters, span.After), append(lasts, span.Last)
	}
	return selectCandidates, append(args, afters, lasts, a.floor)
}
