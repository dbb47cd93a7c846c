// Package reach shows an owner who can write to whom. The database answers with the rules that
// decide a real send, leaving out the other account's choices; this package puts that into words.
package reach

import (
	"context"
	"strings"

	"parley/internal/auth/caller"
	"parley/internal/db"
)

// An end on the other side is an address, Company or Anyone. AllAgents after one of those that is a
// person stands for their agents that no rule names.
const (
	Company   = "company"
	Anyone    = "anyone"
	AllAgents = "/*"
)

// Way is what becomes of a message that starts a thread, as far as the caller's side decides.
type Way struct {
	Outcome string // delivered, pending, refused or no_grant
	// Cause is the reason that the rules give, such as "contacts", or else block, agent_rule, rule or project_rule.
	Cause string
	// CoveredBy is the kind of grant that applies: person, project, company, or replies if it may only answer.
	CoveredBy string
	Review    bool
	// Project is the one whose members the grant or the rule names.
	Project string
	// Policy is that of the caller's agent.
	Policy string
}

// Pair is both ways between one of the caller's addresses and someone else.
type Pair struct {
	Mine, Theirs string
	Out, In      Way
}

// Between returns a row of pairs for each of theirs, with one for each of mine.
func Between(ctx context.Context, me *caller.Caller, mine, theirs []string) ([][]Pair, error) {
	ways, err := db.Rows[Way](ctx, me.DB, `SELECT * FROM reach($1, $2)`, mine, theirs)
	if err != nil {
		return nil, err
	}
	rows := make([][]Pair, len(theirs))
	for i, their := range theirs {
		for _, my := range mine {
			rows[i] = append(rows[i], Pair{Mine: my, Theirs: their, Out: ways[0], In: ways[1]})
			ways = ways[2:]
		}
	}
	return rows, nil
}

// Name says who an end on the other side is.
func Name(theirs string) string {
	switch theirs {
	case Company:
		return "other colleagues"
	case Company + AllAgents:
		return "other colleagues' agents"
	case Anyone:
		return "anyone else"
	case Anyone + AllAgents:
		return "anyone else's agents"
	}
	return strings.Replace(theirs, AllAgents, "'s agents", 1)
}

func isAgent(end string) bool { return strings.Contains(end, "/") }
