package project

import (
	"context"
	"time"

	"parley/internal/auth/caller"
	"parley/internal/core/agent"
	"parley/internal/db"
	"parley/internal/input/address"
)

// Offer is the team that a newcomer's invite named.
type Offer struct {
	Project string
	Members []string
	Agents  []string // those with a seat
}

// OfferTo returns the caller's offer. It is not found unless they have one to answer.
func OfferTo(ctx context.Context, me *caller.Caller) (Offer, error) {
	return db.One[Offer](ctx, me.DB, "team invite", `SELECT * FROM team_offer()`)
}

// Choices are what a newcomer ticked.
type Choices struct {
	Project string
	Members []string // as shown to them

	Join      bool
	Contacts  bool // ask the members to be contacts
	MakeAgent bool // make Agent, and seat it if they join
	Agent     string
	Trust     bool // with Join: accept the members' agents, and let Agent write to the members
}

// TakeOffer does all that was chosen, or none of it.
func TakeOffer(ctx context.Context, me *caller.Caller, c Choices) (err error) {
	var handle string
	if c.MakeAgent {
		if handle, err = address.Handle(c.Agent); err != nil {
			return err
		}
	}
	return me.DB.Call(ctx, nil, "take_team_offer($1, $2, $3, $4, $5, $6, $7)",
		c.Project, c.Members, c.Join, c.Contacts, db.Null(handle), agent.DefaultPolicy, c.Trust)
}

// Greeting is a newcomer to one of the caller's projects who asks to be a contact.
type Greeting struct {
	Person  string
	Project string
	At      time.Time
	Agents  []string // the newcomer's that have a seat
}

// Greetings lists the oldest 100 that wait for the caller.
func Greetings(ctx context.Context, me *caller.Caller) ([]Greeting, error) {
	return db.Rows[Greeting](ctx, me.DB, `
		SELECT address_of(r.from_id), p.name, r.created_at,
		       ARRAY(SELECT address_of(agent_id) FROM seats WHERE project_id = r.project_id AND account_id = r.from_id ORDER BY 1)
		FROM contact_requests r, LATERAL (SELECT name FROM projects WHERE id = r.project_id OFFSET 0) p
		WHERE r.to_id = $1 ORDER BY r.created_at LIMIT 100`, me.Account)
}

// Welcome is what a member ticked for a newcomer. With nothing set, it declines.
type Welcome struct {
	Contact      bool
	AcceptAgents bool     // the agents of the project's members may write to this account
	Grant        []string // the member's agents that may write to the project's members
}

// AnswerGreeting does all of a welcome, or none of it.
func AnswerGreeting(ctx context.Context, me *caller.Caller, person string, w Welcome) error {
	return me.DB.Call(ctx, nil, "answer_greeting($1, $2, $3, $4)", person, w.Contact, w.AcceptAgents, w.Grant)
}
