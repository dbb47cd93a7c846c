package message

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"parley/internal/account"
	"parley/internal/db"
	"parley/internal/search"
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

const selectSlices = `
	SELECT after_id, run_ends, heights, ARRAY(
		SELECT substring(slices FROM probe % $3 * (length(slices) / $3) + 1 FOR length(slices) / $3)
		FROM unnest($4::integer[]) WITH ORDINALITY u(probe, n) ORDER BY n)
	FROM signature_packs WHERE vault_id = $1 AND after_id < $2 AND slices IS NOT NULL ORDER BY last_id DESC`

var (
	selectCandidates = `
		SELECT unnest(ARRAY(
			SELECT k.message_id FROM message_keys k
			WHERE k.vault_id = $3 AND k.message_id > span.after AND k.message_id <= span.last AND k.message_id < $4 AND ` + signatureMatches + `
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
	misses []search.Span // what its packs rule out
}

// consultPacks notes the misses of each haystack, among the ids before the given one.
func consultPacks(ctx context.Context, me *account.Caller, haystacks []*haystack, before uuid.UUID) error {
	return me.DB.ReadAfter(ctx, "enter()", func(batch *pgx.Batch) {
		for _, h := range haystacks {
			probes := h.probes[:min(len(h.probes), packedProbes)]
			batch.Queue(selectSlices, h.vault, before, search.Slices, probes).Query(func(rows pgx.Rows) error {
				var after uuid.UUID
				var pack search.Pack
				_, err := pgx.ForEachRow(rows, []any{&after, &pack.RunEnds, &pack.Heights, &pack.Slices}, func() error {
					h.misses = append(h.misses, pack.Misses(after, probes)...)
					return nil
				})
				return err
			})
		}
	})
}

// candidates returns the newest ids, before the given one, whose signatures match. With a thread, they are its own.
func candidates(ctx context.Context, me *account.Caller, haystacks []*haystack, thread, before uuid.UUID, limit int) ([]uuid.UUID, error) {
	found := make([][]struct{ ID uuid.UUID }, len(haystacks))
	err := me.DB.ReadAfter(ctx, "enter()", func(batch *pgx.Batch) {
		for i, h := range haystacks {
			args := []any{me.Party, me.Account, h.vault, before, limit, h.probes[inlineProbes:]}
			for _, probe := range h.probes[:inlineProbes] {
				args = append(args, probe)
			}
			if thread != uuid.Nil {
				db.QueueRows(batch, &found[i], selectCandidatesInThread, append(args, thread)...)
				continue
			}
			var afters, lasts [][16]byte
			for _, span := range search.Around(h.misses) {
				if bytes.Compare(span.After[:], before[:]) < 0 {
					afters, lasts = append(afters, span.After), append(lasts, span.Last)
				}
			}
			db.QueueRows(batch, &found[i], selectCandidates, append(args, afters, lasts)...)
		}
	})
	var ids []uuid.UUID
	for _, row := range slices.Concat(found...) {
		ids = append(ids, row.ID)
	}
	slices.SortFunc(ids, func(a, b uuid.UUID) int { return bytes.Compare(b[:], a[:]) })
	return ids[:min(len(ids), limit)], err
}
