package contact

import (
	"context"
	"time"

	"parley/internal/auth/caller"
	"parley/internal/db"
	"parley/internal/input/listing"
	"parley/internal/refusal"
)

// Line is one address in a list, with what the caller has chosen about it.
type Line struct {
	Address  string
	Blocked  bool
	Rule     string // always, ask, never or empty
	AskedYou bool
	YouAsked bool
}

// lists selects the parties of each list for the account $1.
var lists = map[string]string{
	"contacts": `ARRAY(SELECT other_id FROM contacts WHERE account_id = $1)`,
	"requests": `ARRAY(SELECT from_id FROM contact_requests WHERE to_id = $1 UNION SELECT to_id FROM contact_requests WHERE from_id = $1)`,
	"rules":    `ARRAY(SELECT source_id FROM rules WHERE account_id = $1)`,
	"blocked":  `ARRAY(SELECT other_id FROM blocks WHERE account_id = $1)`,
	"known":    `known_people()`,
}

const lineColumns = `
	(SELECT true FROM blocks WHERE account_id = $1 AND other_id = who.id) IS NOT NULL,
	coalesce((SELECT mode FROM rules WHERE account_id = $1 AND source_id = who.id), ''),
	(SELECT true FROM contact_requests WHERE from_id = who.id AND to_id = $1) IS NOT NULL,
	(SELECT true FROM contact_requests WHERE from_id = $1 AND to_id = who.id) IS NOT NULL`

// List returns a page of the caller's contacts, requests, rules or blocked people, by address.
// The list "known" is everyone who is a contact, or has a grant, a rule or a block.
func List(ctx context.Context, me *caller.Caller, list string, w listing.Window) (listing.Page[Line], error) {
	parties, ok := lists[list]
	if !ok {
		return listing.Page[Line]{}, refusal.NoSuch("list")
	}
	lines, err := db.Rows[Line](ctx, me.DB, `
		SELECT who.address, `+lineColumns+` FROM (
			SELECT * FROM addresses_at(`+parties+`) WHERE strpos(address, $2) > 0
			ORDER BY address COLLATE "C" OFFSET $3 LIMIT $4) who
		ORDER BY who.address COLLATE "C"`, me.Account, w.Query, w.Offset(), w.Limit())
	return listing.Of(w, lines), err
}

// AgentRules lists the caller's rules for single agents of these people, by address.
func AgentRules(ctx context.Context, me *caller.Caller, people ...string) ([]Line, error) {
	return db.Rows[Line](ctx, me.DB, `
		SELECT who.address, `+lineColumns+` FROM addresses_at(`+lists["rules"]+`) who
		WHERE regexp_replace(who.address, '/[^@]*', '') = ANY ($2) AND strpos(who.address, '/') > 0
		ORDER BY who.address COLLATE "C"`, me.Account, people)
}

// CountRequests counts the requests that wait for the caller's answer, and those that the caller waits on.
func CountRequests(ctx context.Context, me *caller.Caller) (int, error) {
	return db.Value[int](ctx, me.DB, `SELECT cardinality(`+lists["requests"]+`)`, me.Account)
}

// Asking is a person who wants to be the caller's contact.
type Asking struct {
	Address  string
	Relation string
	At       time.Time
}

// Askers lists the oldest requests that wait for the caller, apart from a newcomer's greetings to a team.
func Askers(ctx context.Context, me *caller.Caller, limit int) ([]Asking, error) {
	return db.Rows[Asking](ctx, me.DB, `
		SELECT address_of(from_id), relations(ARRAY[from_id]) ->> from_id::text, created_at FROM (
			SELECT * FROM contact_requests WHERE to_id = $1 AND project_id IS NULL ORDER BY created_at LIMIT $2) oldest
		ORDER BY created_at`, me.Account, limit)
}
