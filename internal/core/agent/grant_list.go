package agent

import (
	"context"

	"github.com/google/uuid"

	"parley/internal/auth/caller"
	"parley/internal/db"
	"parley/internal/input/listing"
)

// StoredGrant is a grant that an agent has.
type StoredGrant struct {
	Grant
	// Target is what RemoveGrant takes.
	Target string
	// Parties is who is in the thread of a thread grant.
	Parties []string
	// Message is the one that opened that thread, or if the owner cannot read that, the agent's latest there.
	Message uuid.UUID
	// Blocked is set if the owner has blocked the person, so that the grant lets nothing through.
	Blocked bool
}

const (
	noID         = `'00000000-0000-0000-0000-000000000000'::uuid`
	grantColumns = `coalesce((SELECT name FROM projects WHERE id = g.project_id), ''), coalesce(g.thread_id, ` + noID + `), g.review, g.target`
)

// StandingGrants returns an agent's company and replies grants, by kind.
func StandingGrants(ctx context.Context, me *caller.Caller, a Agent) (map[string]StoredGrant, error) {
	grants, err := db.Rows[StoredGrant](ctx, me.DB, `
		SELECT g.kind, '', `+grantColumns+`, NULL::text[], `+noID+`, false FROM grants g
		WHERE g.agent_id = $1 AND g.target IN ('company', 'replies')`, a.ID)
	byKind := map[string]StoredGrant{}
	for _, g := range grants {
		byKind[g.Kind] = g
	}
	return byKind, err
}

// ProjectGrants returns an agent's grants to the members of projects, by name.
func ProjectGrants(ctx context.Context, me *caller.Caller, a Agent) ([]StoredGrant, error) {
	return db.Rows[StoredGrant](ctx, me.DB, `
		SELECT g.kind, '', `+grantColumns+`, NULL::text[], `+noID+`, false FROM grants g
		WHERE g.agent_id = $1 AND g.target BETWEEN 'project' AND 'project~' ORDER BY 3`, a.ID)
}

// NamedGrants returns a page of an agent's grants to people, by address, and then to threads, newest first.
func NamedGrants(ctx context.Context, me *caller.Caller, a Agent, w listing.Window) (listing.Page[StoredGrant], error) {
	grants, err := db.Rows[StoredGrant](ctx, me.DB, `
		SELECT g.kind, g.person, `+grantColumns+`, g.parties,
		       coalesce((SELECT id FROM messages WHERE id = (SELECT opening_id FROM threads WHERE id = g.thread_id)),
		                (SELECT last_message_id FROM participants WHERE thread_id = g.thread_id AND party_id = $1), `+noID+`),
		       (SELECT true FROM blocks WHERE account_id = g.account_id AND other_id = g.person_id) IS NOT NULL
		FROM (
			SELECT g.*, who.address AS person, NULL::text[] AS parties
			FROM addresses_at(ARRAY(SELECT person_id FROM grants WHERE agent_id = $1 AND kind = 'person')) who,
			LATERAL (SELECT * FROM grants WHERE agent_id = $1 AND target = who.id::text COLLATE "C" OFFSET 0) g
			UNION ALL SELECT g.*, '', (SELECT array_remove(addresses, $2) FROM threads WHERE id = g.thread_id)
			FROM grants g WHERE agent_id = $1 AND kind = 'thread') g
		WHERE strpos(concat(g.person, array_to_string(g.parties, ' ')), $3) > 0
		ORDER BY g.kind, g.person COLLATE "C", g.thread_id DESC OFFSET $4 LIMIT $5`, a.ID, a.Address, w.Query, w.Offset(), w.Limit())
	return listing.Of(w, grants), err
}

// WorkDomain is the domain of the owner's verified work email. Without one it is empty, and
// neither the company grant nor the company policy covers anyone.
func WorkDomain(ctx context.Context, me *caller.Caller) (string, error) {
	return db.Value[string](ctx, me.DB, `SELECT coalesce(work_domain, '') FROM accounts WHERE id = $1`, me.Account)
}
