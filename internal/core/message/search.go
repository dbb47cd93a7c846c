package message

import (
	"context"
	"errors"

	"github.com/google/uuid"

	"parley/internal/auth/caller"
	"parley/internal/core/search"
	"parley/internal/db"
	"parley/internal/input/address"
	"parley/internal/input/cursor"
	"parley/internal/keyring"
	"parley/internal/refusal"
)

// SearchQuery asks for the messages that hold every one of some words and pass every filter.
type SearchQuery struct {
	// Words may be empty if there is a filter.
	Words search.Query
	SearchFilters
	Thread uuid.UUID
	After  string // a cursor
	Size   Size
}

// SearchFilters are as they were typed. To add one, add a field here, and its condition in scope.
type SearchFilters struct {
	From    string // the author's address
	Project string
	Pinned  bool
}

const (
	openedTogether = 50
	// bytesOpenedTogether keeps a search from fetching many large messages for a page that holds one.
	bytesOpenedTogether = 128 << 10
	// A longer thread is searched by going through its vault, which packs make quick.
	longestListedThread = 1000
)

// Search finds messages that the caller may read, newest first. The blind index gives candidates,
// some of them false, and each is checked once it is open.
func (r *Relay) Search(ctx context.Context, me *caller.Caller, q SearchQuery) (page Page, err error) {
	if q.Words.IsEmpty() && q.SearchFilters == (SearchFilters{}) {
		return page, refusal.New(refusal.Invalid, "The search has no words in it.").Then("Give at least one word in query, or a filter such as from.")
	}
	scope, err := q.scope(ctx, me)
	if err != nil {
		return page, err
	}
	candidates, err := search.Find(ctx, me, q.Words, scope, q.Size.Messages+1, r.OnSearch)
	for err == nil && !page.More && !candidates.Done() {
		var ids []uuid.UUID
		if ids, err = candidates.Next(ctx); err == nil {
			err = q.addMatches(ctx, me, &page, ids)
		}
	}
	page.Cursor = q.After
	if len(page.Messages) > 0 {
		page.Cursor = page.Messages[len(page.Messages)-1].ID.String()
	}
	return page, err
}

func (q SearchQuery) scope(ctx context.Context, me *caller.Caller) (scope search.Scope, err error) {
	if scope.Before, err = cursor.ParseID(q.After); err != nil {
		return scope, err
	}
	scope.Where = []search.SQL{func(func(any) string) string { return notInMyTrash }}
	equals := func(column string, value any) {
		scope.Where = append(scope.Where, func(arg func(any) string) string { return `(` + column + ` = ` + arg(value) + `) IS TRUE` })
	}
	if q.From != "" {
		author, err := address.Parse(q.From)
		if err != nil {
			return scope, err
		} else if author.Session != "" {
			return scope, refusal.New(refusal.Invalid, "A search cannot keep to one session.").Then("Name the agent alone: %s.", author)
		}
		equals(`m.author`, author.SeenFrom(me.Host()).String())
	}
	if q.Project != "" {
		project, err := listedParties(ctx, me, ListQuery{Project: q.Project})
		if err != nil {
			return scope, err
		}
		scope.Vault = project[0]
	}
	if q.Pinned {
		scope.Among = func(func(any) string) string { return selectPins }
	}
	if q.Thread != uuid.Nil {
		thread, err := db.One[struct{ Project, Length int64 }](ctx, me.DB, "thread", `
			SELECT coalesce(project_id, 0), coalesce((SELECT seq FROM messages WHERE thread_id = $1 ORDER BY seq DESC LIMIT 1), 0)
			FROM threads WHERE id = $1`, q.Thread)
		if err != nil {
			return scope, err
		}
		if thread.Project == 0 && q.Project == "" {
			scope.Vault = me.Account
		}
		if equals(`m.thread_id`, q.Thread); thread.Length <= longestListedThread && !q.Pinned {
			scope.Among = func(arg func(any) string) string { return `SELECT id FROM messages WHERE thread_id = ` + arg(q.Thread) }
		}
	}
	return scope, nil
}

// addMatches opens candidates until the page is full.
func (q SearchQuery) addMatches(ctx context.Context, me *caller.Caller, page *Page, candidates []uuid.UUID) error {
	for len(candidates) > 0 {
		ids := candidates[:min(len(candidates), max(openedTogether, q.Size.Messages+1))]
		opened, err := load(ctx, me, Size{Messages: len(ids), Bytes: bytesOpenedTogether}, selectByID, ids)
		if err != nil {
			return err
		} else if opened.More {
			ids = ids[:opened.Messages[len(opened.Messages)-1].position]
		}
		candidates = candidates[len(ids):]
		for _, m := range opened.Messages {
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

// Sealed is the searchable part of a stored message, with its key as one vault holds it.
type Sealed struct {
	ID                               uuid.UUID
	WrappedKey, Subject, Body, Files []byte
}

// Open is for background jobs, which have no caller.
func (s Sealed) Open(vault *keyring.Vault) (subject, body string, files []File, err error) {
	key, err := vault.UnwrapKey(s.ID, s.WrappedKey)
	if err != nil {
		return "", "", nil, err
	}
	subject, subjectErr := openText(key, s.ID, fieldSubject, s.Subject)
	body, err = openText(key, s.ID, fieldBody, s.Body)
	if err == nil && s.Files != nil {
		files, err = keyring.JSON[[]File](key.Open(s.ID, fieldFiles, s.Files))
	}
	return subject, body, files, errors.Join(subjectErr, err)
}

// Signature makes the signature that sending the message now would store for this vault.
func (s Sealed) Signature(vault *keyring.Vault) ([]byte, error) {
	subject, body, files, err := s.Open(vault)
	return search.Index(searchable(subject, body, files)...).Signature(vault.SearchKey()), err
}
