package reach

import (
	"context"
	"slices"

	"parley/internal/auth/caller"
	"parley/internal/core/agent"
	"parley/internal/core/contact"
	"parley/internal/input/listing"
	"parley/internal/refusal"
)

// Picture is a page of people against a page of the caller's agents.
type Picture struct {
	People listing.Page[contact.Line]
	Agents listing.Page[agent.Agent]
	// Mine heads the columns: the caller, then their agents. Each person has a row, then one for
	// their agents, then one for each agent that a rule names.
	Mine []string
	Rows [][]Pair
}

// Draw works out only the pairs in view.
func Draw(ctx context.Context, me *caller.Caller, people, agents listing.Window) (p Picture, err error) {
	if p.Agents, err = agent.List(ctx, me, agents); err != nil {
		return p, err
	}
	p.Mine = []string{me.Address}
	for _, a := range p.Agents.Items {
		p.Mine = append(p.Mine, a.Address)
	}
	if p.People, err = contact.List(ctx, me, "known", people); err != nil {
		return p, err
	}
	theirs, err := otherEnds(ctx, me, p.People)
	if err != nil {
		return p, err
	}
	p.Rows, err = Between(ctx, me, p.Mine, theirs)
	return p, err
}

func otherEnds(ctx context.Context, me *caller.Caller, known listing.Page[contact.Line]) (ends []string, err error) {
	var people []string
	for _, line := range known.Items {
		people = append(people, line.Address)
	}
	// A whole handle also finds someone whom the caller has made no choice about.
	if named := "@" + known.Query; known.Query != "" && known.Number == 1 && named != me.Address && !slices.Contains(people, named) {
		if person, err := contact.Get(ctx, me, named); err == nil && !person.Deleted {
			people = append([]string{person.Address}, people...)
		} else if err != nil && !refusal.Is(err, refusal.NotFound) {
			return nil, err
		}
	}
	if known.Query == "" && !known.More {
		if domain, err := agent.WorkDomain(ctx, me); err != nil {
			return nil, err
		} else if domain != "" {
			people = append(people, Company)
		}
		people = append(people, Anyone)
	}
	ruled, err := contact.AgentRules(ctx, me, people...)
	for _, person := range people {
		ends = append(ends, person, person+AllAgents)
		for _, rule := range ruled {
			if caller.OwnerOf(rule.Address) == person {
				ends = append(ends, rule.Address)
			}
		}
	}
	return ends, err
}
