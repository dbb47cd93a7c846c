package contact

import (
	"context"

	"parley/internal/auth/caller"
	"parley/internal/db"
	"parley/internal/input/address"
	"parley/internal/refusal"
)

// Person is where the caller stands with someone. It holds none of that person's choices.
type Person struct {
	Line
	Relation string // contact, company, project or stranger
	Deleted  bool
	// Granted is the caller's agents that have a grant to this person, and InReview those in Review mode.
	Granted, InReview []string
	// ProjectRule is the caller's rule for the members of RuleProject, which the two share. Any other rule wins over it.
	RuleProject, ProjectRule string
}

// Get finds another person by their address. Only its own server knows who has one there, so any is found.
func Get(ctx context.Context, me *caller.Caller, typed string) (Person, error) {
	named, err := address.Parse(typed)
	if named = named.SeenFrom(me.Host()); err != nil || named.Agent != "" {
		return Person{}, refusal.NoSuch("person")
	}
	people, err := GetAll(ctx, me, []string{named.String()})
	if named.Host != "" && refusal.Is(err, refusal.NotFound) {
		return Person{Line: Line{Address: named.String()}, Relation: "stranger"}, nil
	} else if err != nil {
		return Person{}, err
	}
	return people[0], nil
}

// GetAll finds other people by their addresses, in that order.
func GetAll(ctx context.Context, me *caller.Caller, addresses []string) ([]Person, error) {
	if len(addresses) == 0 {
		return nil, nil
	}
	people, err := db.Rows[Person](ctx, me.DB, `
		SELECT named.address, `+lineColumns+`, who.relation, who.deleted, granted.*, team.*
		FROM unnest($2::text[]) WITH ORDINALITY named(address, place), person_at(named.address) who, LATERAL (
			SELECT array_agg(p.address ORDER BY p.address), array_agg(p.address) FILTER (WHERE g.review)
			FROM grants g JOIN parties p ON p.id = g.agent_id WHERE g.account_id = $1 AND g.person_id = who.id) granted,
			project_rule_for(who.id) team
		ORDER BY named.place`, me.Account, addresses)
	if refusal.Is(err, refusal.UnknownRecipient) {
		return nil, refusal.NoSuch("person")
	}
	return people, err
}
