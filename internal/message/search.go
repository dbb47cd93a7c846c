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
	"parley/internal/cursor"
	"parley/internal/db"
	"parley/internal/keyring"
	"parley/internal/search"
)

// SearchQuery asks for the messages that hold every one of some words.
type SearchQuery struct {
	Words  search.Query
	Thread uuid.UUID
	After  string // a cursor
	Size   Size
}

const (
	// The first probes are spelled out in the SQL, since they reject nearly every row.
	inlineProbes  = 8
	maxCandidates = 200
)

// signatureMatches tests k.signature against the probes in $6 and after.
var signatureMatches = func() string {
	var sql strings.Builder
	for i := range inlineProbes {
		fmt.Fprintf(&sql, "get_bit(k.signature, $%d::integer %% bit_length(k.signature)) = 1 AND ", 7+i)
	}
	return sql.String() + "NOT EXISTS (SELECT FROM unnest($6::integer[]) probe WHERE get_bit(k.signature, probe % bit_length(k.signature)) = 0 OFFSET 0)"
}()

var (
	selectCandidates = `
		SELECT k.message_id FROM message_keys k WHERE k.vault_id = $3 AND k.message_id < $4 AND ` + signatureMatches + `
		AND EXISTS (SELECT FROM messages m WHERE m.id = k.message_id AND ` + notInMyTrash + ` OFFSET 0)
		ORDER BY k.message_id DESC LIMIT $5`
	selectCandidatesInThread = `
		SELECT m.id FROM (SELECT id FROM messages WHERE thread_id = $15 OFFSET 0) m,
		LATERAL (SELECT signature FROM message_keys WHERE vault_id = $3 AND message_id = m.id OFFSET 0) k
		WHERE m.id < $4 AND ` + signatureMatches + ` AND ` + notInMyTrash + ` ORDER BY m.id DESC LIMIT $5`
)

// Search finds messages that the caller may read, newest first. The blind index gives candidates,
// some of them false, and each is checked once it is open.
func Search(ctx context.Context, me *account.Caller, q SearchQuery) (page Page, err error) {
	before, err := cursor.ParseID(q.After)
	if err != nil {
		return page, err
	}
	if q.Thread != uuid.Nil {
		if _, err := GetThread(ctx, me, q.Thread); err != nil {
			return page, err
		}
	}
	vaults, err := me.Vaults(ctx)
	if err != nil {
		return page, err
	}

	for wanted := q.Size.Messages + 1; !page.More; wanted = min(2*wanted, maxCandidates) {
		ids, err := candidates(ctx, me, vaults, q, before, wanted)
		if err != nil {
			return page, err
		}
		opened, err := GetAll(ctx, me, ids)
		if err != nil {
			return page, err
		}
		for _, m := range opened {
			if q.Words.Matches(searchable(m.OwnSubject(), m.Body, m.Files)...) {
				page.Messages = append(page.Messages, m)
			}
		}
		page.Messages, page.More = q.Size.fit(page.Messages)
		if len(ids) < wanted {
			break
		}
		before = ids[len(ids)-1]
	}
	page.Cursor = q.After
	if len(page.Messages) > 0 {
		page.Cursor = page.Messages[len(page.Messages)-1].ID.String()
	}
	return page, nil
}

// candidates returns the newest ids, before the given one, whose signatures match in any of vaults.
func candidates(ctx context.Context, me *account.Caller, vaults []*keyring.Vault, q SearchQuery, before uuid.UUID, limit int) ([]uuid.UUID, error) {
	found := make([][]struct{ ID uuid.UUID }, len(vaults))
	err := me.DB.Batch(ctx, func(batch *pgx.Batch) {
		for i, vault := range vaults {
			probes := q.Words.Probes(vault.SearchKey())
			sql, args := selectCandidates, []any{me.Party, me.Account, vault.ID, before, limit, probes[inlineProbes:]}
			for _, probe := range probes[:inlineProbes] {
				args = append(args, probe)
			}
			if q.Thread != uuid.Nil {
				sql, args = selectCandidatesInThread, append(args, q.Thread)
			}
			db.QueueRows(batch, &found[i], sql, args...)
		}
	})
	var ids []uuid.UUID
	for _, row := range slices.Concat(found...) {
		ids = append(ids, row.ID)
	}
	slices.SortFunc(ids, func(a, b uuid.UUID) int { return bytes.Compare(b[:], a[:]) })
	return ids[:min(len(ids), limit)], err
}
