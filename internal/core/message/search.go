package message

import (
	"context"
	"slices"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"parley/internal/auth/caller"
	"parley/internal/core/search"
	"parley/internal/input/cursor"
)

// SearchQuery asks for the messages that hold every one of some words.
type SearchQuery struct {
	Words  search.Query
	Thread uuid.UUID
	After  string // a cursor
	Size   Size
}

// The first round is sized for common words, which fill a page at once. These are for the later ones.
const (
	candidatesPerRound = 200
	packsPerRound      = 32
	openedTogether     = 50
)

// Search finds messages that the caller may read, newest first. The blind index gives candidates,
// some of them false, and each is checked once it is open.
func (r *Relay) Search(ctx context.Context, me *caller.Caller, q SearchQuery) (page Page, err error) {
	before, err := cursor.ParseID(q.After)
	if err != nil {
		return page, err
	}
	if q.Thread != uuid.Nil {
		if _, err := GetThread(ctx, me, q.Thread); err != nil {
			return page, err
		}
	}
	step := round{thread: q.Thread, before: before, packs: 1, wanted: q.Size.Messages + 1}
	vaults, err := me.VaultsAnd(ctx, func(batch *pgx.Batch) {
		batch.Queue(selectHasPacks).QueryRow(func(row pgx.Row) error { return row.Scan(&step.hasPacks) })
	})
	if err != nil {
		return page, err
	}
	for _, vault := range vaults {
		step.haystacks = append(step.haystacks, haystack{vault.ID, q.Words.Probes(vault.SearchKey())})
		if q.Thread == uuid.Nil {
			r.OnSearch(vault.ID)
		}
	}
	for ; !page.More && step.before != uuid.Nil; step.packs, step.wanted = packsPerRound, candidatesPerRound {
		var ids []uuid.UUID
		if ids, step.before, err = step.candidates(ctx, me); err != nil {
			return page, err
		}
		if err := q.addMatches(ctx, me, &page, ids); err != nil {
			return page, err
		}
	}
	page.Cursor = q.After
	if len(page.Messages) > 0 {
		page.Cursor = page.Messages[len(page.Messages)-1].ID.String()
	}
	return page, nil
}

// addMatches opens candidates until the page is full.
func (q SearchQuery) addMatches(ctx context.Context, me *caller.Caller, page *Page, candidates []uuid.UUID) error {
	for ids := range slices.Chunk(candidates, max(openedTogether, q.Size.Messages+1)) {
		opened, err := GetAll(ctx, me, ids)
		if err != nil {
			return err
		}
		for _, m := range opened {
			if q.Words.Matches(searchable(m.OwnSubject(), m.Body, m.Files)...) {
				page.Messages = append(page.Messages, m)
			}
		}
		if page.Messages, page.More = q.Size.fit(page.Messages); page.More {
			break
		}
	}
	return nil
}
