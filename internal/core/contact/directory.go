package contact

import (
	"context"
	"strings"

	"parley/internal/auth/caller"
	"parley/internal/db"
	"parley/internal/input/plaintext"
)

const maxQueryChars = 200

// Entry is an address that the caller may know of.
type Entry struct {
	Address  string
	Relation string
	// Access is the caller's own side alone: yes, review, no_grant or blocked.
	Access string
}

// Query gives the part of an address or project name that someone typed, in the stored spelling.
func Query(typed string) (string, error) {
	query, err := plaintext.Line("query", typed, maxQueryChars)
	return strings.TrimPrefix(strings.ToLower(query), "@"), err
}

// Directory lists the known addresses that contain a Query, nearest relations first.
func Directory(ctx context.Context, me *caller.Caller, query string, limit int) ([]Entry, error) {
	return DirectoryWith(ctx, me, query, nil, limit)
}

// DirectoryWith is Directory with those of the addresses in also that the caller may know of.
func DirectoryWith(ctx context.Context, me *caller.Caller, query string, also []string, limit int) ([]Entry, error) {
	return db.Rows[Entry](ctx, me.DB, `SELECT * FROM directory($1, $2, $3)`, query, limit, also)
}
