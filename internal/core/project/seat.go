package project

import (
	"context"

	"parley/internal/api"
	"parley/internal/auth/caller"
	"parley/internal/db"
	"parley/internal/input/listing"
)

// Seating is a project as one of its agents sees it.
type Seating = api.Seat

// SeatsOf lists the projects where the calling agent has a seat.
func SeatsOf(ctx context.Context, me *caller.Caller) ([]Seating, error) {
	return SeatsOfAgent(ctx, me, me.Party)
}

// SeatsOfAgent lists an agent's seats in the projects that the caller reads. In a closed one, all listen.
func SeatsOfAgent(ctx context.Context, me *caller.Caller, agent int64) ([]Seating, error) {
	return db.Rows[Seating](ctx, me.DB, `
		SELECT p.name, CASE WHEN p.closed_at IS NULL THEN s.role ELSE 'listen' END
		FROM seats s JOIN projects p ON p.id = s.project_id WHERE s.agent_id = $1 ORDER BY p.name`, agent)
}

// Seat is an owner's yes: this agent may read this project, and perhaps post in it.
type Seat struct {
	Agent      string
	Role       string // listen or speak; empty for an agent with no seat
	FollowsAll bool   // every post reaches its inbox
	Review     bool   // its posts wait for its owner
}

// SaveSeat seats one of the caller's agents, or changes its seat. exists, if set, is whether the owner was
// shown one. If they were wrong, it refuses.
func SaveSeat(ctx context.Context, me *caller.Caller, project string, seat Seat, exists *bool) error {
	return me.DB.Call(ctx, nil, "set_seat($1, $2, $3, $4, $5, $6)", project, seat.Agent, seat.Role, seat.FollowsAll, seat.Review, exists)
}

// RemoveSeat takes one of the caller's agents out of a project, and discards its held posts there.
func RemoveSeat(ctx context.Context, me *caller.Caller, project, agent string) error {
	return me.DB.Call(ctx, nil, "remove_seat($1, $2)", project, agent)
}

// OwnSeats lists every one of the caller's agents, each with its seat in the project if it has one.
func OwnSeats(ctx context.Context, me *caller.Caller, project string) ([]Seat, error) {
	return db.Rows[Seat](ctx, me.DB, `SELECT * FROM seating_choices($1)`, project)
}

// OwnSeatsPage returns a page of the caller's agents that have a seat in the project, or of those that have none.
func OwnSeatsPage(ctx context.Context, me *caller.Caller, project string, seated bool, w listing.Window) (listing.Page[Seat], error) {
	seats, err := db.Rows[Seat](ctx, me.DB, `
		SELECT * FROM seating_choices($1) WHERE (role <> '') = $2 AND strpos(agent, $3) > 0 OFFSET $4 LIMIT $5`,
		project, seated, w.Query, w.Offset(), w.Limit())
	return listing.Of(w, seats), err
}

// OthersSeats returns a page of the seats of other members' agents. Only their roles are known.
func OthersSeats(ctx context.Context, me *caller.Caller, project Project, w listing.Window) (listing.Page[Seat], error) {
	seats, err := db.Rows[Seat](ctx, me.DB, `
		SELECT who.address, coalesce((SELECT role FROM seats WHERE project_id = $1 AND agent_id = who.id), 'listen'), false, false FROM (
			SELECT * FROM addresses_at(ARRAY(SELECT agent_id FROM seats WHERE project_id = $1 AND account_id <> $2))
			WHERE strpos(address, $3) > 0 ORDER BY address COLLATE "C" OFFSET $4 LIMIT $5) who
		ORDER BY who.address COLLATE "C"`, project.ID, me.Account, w.Query, w.Offset(), w.Limit())
	return listing.Of(w, seats), err
}
