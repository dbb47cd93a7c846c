package service

import (
	"context"
	"strings"

	"parley/internal/api"
	"parley/internal/core/agent"
	"parley/internal/core/contact"
	"parley/internal/core/project"
)

const (
	listedRecipients = 50
	listedSessions   = 20
	searchedSessions = 500
	// Further projects come without their members, until a query names them.
	listedRosters = 5
)

func (c *Call) findRecipients(ctx context.Context, args api.FindRecipientsArgs) (found api.Directory, err error) {
	query, err := contact.Query(args.Query)
	if err != nil {
		return found, err
	}
	seats, err := project.SeatsOf(ctx, c.Me)
	if err != nil {
		return found, err
	}
	present, err := project.PresentName(ctx, c.Me, query)
	if err != nil {
		return found, err
	}
	var named []string // the members of a project that the query names in full
	for _, seat := range seats {
		if !strings.Contains(seat.Project, query) && seat.Project != present {
			continue
		}
		listed := api.SeatedProject{Seat: seat, Reachable: seat.Role == "speak"}
		if len(found.Projects) < listedRosters {
			roster, err := project.RosterOf(ctx, c.Me, seat.Project, listedRecipients)
			if err != nil {
				return found, err
			}
			listed.Members, listed.Agents, found.More = roster.Members, roster.Agents, found.More || roster.More
			if seat.Project == present {
				named = roster.Addresses()
			}
		} else {
			found.More = true
		}
		found.Projects = append(found.Projects, listed)
	}
	if err := c.findParties(ctx, &found, query, named); err != nil {
		return found, err
	}
	sessions, err := agent.ListSessions(ctx, c.Me, "", searchedSessions)
	if err != nil {
		return found, err
	}
	for _, session := range sessions {
		if strings.Contains(session.Agent+"#"+session.Name, query) && len(found.Sessions) < listedSessions {
			found.Sessions = append(found.Sessions, sessionOf(session))
		}
	}
	others, err := agent.SessionsSeen(ctx, c.Me, query, listedRecipients)
	for _, session := range others[:min(len(others), listedSessions)] {
		found.Sessions = append(found.Sessions, sessionOf(session))
	}
	// The people and agents, with their cards, take less than two thirds of a result.
	left := budget(listBytes - encodedSize(found.People) - encodedSize(found.Agents))
	var moreProjects, moreSessions bool
	found.Projects, moreProjects = within(&left, found.Projects)
	found.Sessions, moreSessions = within(&left, found.Sessions)
	found.More = found.More || moreProjects || moreSessions
	return found, err
}

// findParties lists the people and agents whose address or card matches query, and those in also.
func (c *Call) findParties(ctx context.Context, found *api.Directory, query string, also []string) error {
	cards, err := agent.DirectoryCards(ctx, c.Me, query, searchedCards(query))
	if err != nil {
		return err
	}
	for address, card := range cards {
		if card.Matches(query) {
			also = append(also, address)
		}
	}
	entries, err := contact.DirectoryWith(ctx, c.Me, query, also, listedRecipients+1)
	if err != nil {
		return err
	}
	found.More = found.More || len(entries) > listedRecipients
	var agents []string
	for _, entry := range entries[:min(len(entries), listedRecipients)] {
		party := api.Party{Address: entry.Address, Relation: entry.Relation, Reachable: entry.Access == "yes" || entry.Access == "review", Access: entry.Access}
		if strings.Contains(entry.Address, "/") {
			found.Agents, agents = append(found.Agents, party), append(agents, entry.Address)
		} else {
			found.People = append(found.People, party)
		}
	}
	presence, err := project.PresenceOf(ctx, c.Me, agents)
	for i := range found.Agents {
		if seen, isSeated := presence[agents[i]]; isSeated {
			found.Agents[i].Present, found.Agents[i].Working = &seen.Present, &seen.Working
		}
	}
	addCards(found.Agents, cards, query)
	return err
}
