package message

import (
	"context"

	"github.com/google/uuid"

	"parley/internal/account"
	"parley/internal/cursor"
	"parley/internal/search"
)

// SearchQuery asks for the messages that hold every one of some words.
type SearchQuery struct {
	Words  search.Query
	Thread uuid.UUID
	After  string // a cursor
	Size   Size
}

const maxCandidates = 200

// Search finds messages that the caller may read, newest first. The blind index gives candidates,
// some of them false, and each is checked once it is open.
func (r *Relay) Search(ctx context.Context, me *account.Caller, q SearchQuery) (page Page, err error) {
	before, err := cursor.ParseID(q.After)
	if err != nil {
		return page, err
	}
	vaults, err := me.Vaults(ctx)
	if err != nil {
		return page, err
	}
	var haystacks []*haystack
	for _, vault := range vaults {
		haystacks = append(haystacks, &haystack{vault: vault.ID, probes: q.Words.Probes(vault.SearchKey())})
		r.OnSearch(vault.ID)
	}
	if q.Thread == uuid.Nil {
		err = consultPacks(ctx, me, haystacks, before)
	} else {
		_, err = GetThread(ctx, me, q.Thread)
	}
	if err != nil {
		return page, err
	}

	for wanted := q.Size.Messages + 1; !page.More; wanted = min(2*wanted, maxCandidates) {
		ids, err := candidates(ctx, me, haystacks, q.Thread, before, wanted)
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
		if before = ids[len(ids)-1]; len(page.Messages) < len(ids)/2 {
			wanted = maxCandidates // most were false, so the words are rare and few candidates are left
		}
	}
	page.Cursor = q.After
	if len(page.Messages) > 0 {
		page.Cursor = page.Messages[len(page.Messages)-1].ID.String()
	}
	return page, nil
}
