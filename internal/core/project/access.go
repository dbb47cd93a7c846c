package project

import (
	"context"

	"parley/internal/auth/caller"
	"parley/internal/db"
)

// Access is the caller's own choices about direct messages with a project's members.
type Access struct {
	Rule string // always, ask, never or empty
	// Granted is the caller's agents that have a grant for the members.
	Granted []string
	// Ungranted counts those that speak in the project and have none.
	Ungranted int
}

// AccessTo returns the caller's choices about the members of a project that they are in.
func AccessTo(ctx context.Context, me *caller.Caller, name string) (Access, error) {
	return db.One[Access](ctx, me.DB, "project", `
		SELECT coalesce((SELECT mode FROM project_rules WHERE account_id = $1 AND project_id = p.id), ''),
		       ARRAY(SELECT address FROM addresses_at(granted.ids) ORDER BY address COLLATE "C"),
		       (SELECT count(*) FROM seats WHERE project_id = p.id AND account_id = $1 AND role = 'speak' AND agent_id <> ALL (granted.ids))
		FROM projects p, LATERAL (SELECT ARRAY(SELECT agent_id FROM grants WHERE project_id = p.id AND (account_id = $1) IS TRUE) AS ids OFFSET 0) granted
		WHERE p.id = (SELECT project_at($2))`, me.Account, name)
}

// SetRule answers the agents of a project's other members: always, ask or never. An empty mode removes the rule.
func SetRule(ctx context.Context, me *caller.Caller, project, mode string) error {
	return me.DB.Call(ctx, nil, "set_project_rule($1, $2)", project, db.Null(mode))
}

// GrantSpeakers lets each of the caller's agents that speaks in a project write to its members directly.
func GrantSpeakers(ctx context.Context, me *caller.Caller, project string) error {
	return me.DB.Call(ctx, nil, "grant_speakers($1)", project)
}
