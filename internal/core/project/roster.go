package project

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"parley/internal/api"
	"parley/internal/auth/caller"
	"parley/internal/db"
)

// Roster is who is in a project.
type Roster struct {
	Members []string
	// Agents has those that are working first, and then the others that are present.
	Agents []api.SeatedAgent
	More   bool
}

// Addresses lists its members and its agents.
func (r Roster) Addresses() []string {
	addresses := slices.Clone(r.Members)
	for _, agent := range r.Agents {
		addresses = append(addresses, agent.Address)
	}
	return addresses
}

// Presence is looked up for this many seats, so that in all but the largest projects those that are there come first.
const checkedSeats = 200

// RosterOf lists up to limit of the members of a project that the caller is in, and as many of its agents.
func RosterOf(ctx context.Context, me *caller.Caller, name string, limit int) (roster Roster, err error) {
	var members []struct{ Address string }
	err = me.DB.Batch(ctx, func(batch *pgx.Batch) {
		db.QueueRows(batch, &members, `
			SELECT address_of(account_id) FROM (SELECT account_id FROM project_members
			WHERE project_id = (SELECT id FROM projects WHERE name = $1) AND joined_at IS NOT NULL ORDER BY joined_at LIMIT $2) first ORDER BY 1`, name, limit+1)
		db.QueueRows(batch, &roster.Agents, `
			WITH seated AS MATERIALIZED (
				SELECT address_of(agent_id) AS address, CASE WHEN (SELECT closed_at FROM projects WHERE name = $1) IS NULL THEN role ELSE 'listen' END AS role
				FROM seats WHERE project_id = (SELECT id FROM projects WHERE name = $1) LIMIT $3)
			SELECT agent, (SELECT role FROM seated WHERE address = agent), present, working
			FROM seated_presence(ARRAY(SELECT address FROM seated), (SELECT id FROM projects WHERE name = $1))
			ORDER BY working DESC, present DESC, agent LIMIT $2`, name, limit+1, checkedSeats)
	})
	roster.More = len(members) > limit || len(roster.Agents) > limit
	roster.Agents = roster.Agents[:min(len(roster.Agents), limit)]
	for _, member := range members[:min(len(members), limit)] {
		roster.Members = append(roster.Members, member.Address)
	}
	return roster, err
}

// Presence is what those who share a project see of a seated agent.
type Presence struct {
	Agent            string
	Present, Working bool
}

// PresenceOf has an entry for each of agents that is seated in one of the caller's projects.
func PresenceOf(ctx context.Context, me *caller.Caller, agents []string) (map[string]Presence, error) {
	if len(agents) == 0 {
		return nil, nil
	}
	rows, err := db.Rows[Presence](ctx, me.DB, `SELECT * FROM seated_presence($1, NULL)`, agents)
	byAgent := make(map[string]Presence, len(rows))
	for _, row := range rows {
		byAgent[row.Agent] = row
	}
	return byAgent, err
}
