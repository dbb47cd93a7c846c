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
	// Granted is the caller's agents that have a grant to this person, and InReview those in Review mode.
	Granted, InReview []string
}

// Get finds another person by their handle.
func Get(ctx context.Context, me *caller.Caller, typed string) (Person, error) {
	handle, err := address.Handle(typed)
	if err != nil {
		return Person{}, refusal.NoSuch("person")
	}
	person, err := db.One[Person](ctx, me.DB, "person", `
		SELECT $2::text, `+lineColumns+`, who.relation, granted.*
		FROM person_at($2) who, LATERAL (
			SELECT array_agg(p.address ORDER BY p.address), array_agg(p.address) FILTER (WHERE g.review)
			FROM grants g JOIN parties p ON p.id = g.agent_id WHERE g.account_id = $1 AND g.person_id = who.id) granted`,
		me.Account, "@"+handle)
	if refusal.Is(err, refusal.UnknownRecipient) {
		return person, refusal.NoSuch("person")
	}
	return person, err
}
