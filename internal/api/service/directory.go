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
)

func (c *Call) findRecipients(ctx context.Context, args api.FindRecipientsArgs) (found api.Directory, err error) {
	query, err := contact.Query(args.Query)
	if err != nil {
		return found, err
	}
	entries, err := contact.Directory(ctx, c.Me, query, listedRecipients+1)
	if err != nil {
		return found, err
	}
	found.More = len(entries) > listedRecipients
	for _, entry := range entries[:min(len(entries), listedRecipients)] {
		party := api.Party{Address: entry.Address, Relation: entry.Relation, Reachable: entry.Access == "yes" || entry.Access == "review", Access: entry.Access}
		if strings.Contains(entry.Address, "/") {
			found.Agents = append(found.Agents, party)
		} else {
			found.People = append(found.People, party)
		}
	}
	seats, err := project.SeatsOf(ctx, c.Me)
	if err != nil {
		return found, err
	}
	for _, seat := range seats {
		if strings.Contains(seat.Project, query) {
			found.Projects = append(found.Projects, api.SeatedProject{Seat: seat, Reachable: seat.Role == "speak"})
		}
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
	// The people and agents take less than a third of a result.
	left := budget(listBytes - encodedSize(found.People) - encodedSize(found.Agents))
	var moreProjects, moreSessions bool
	found.Projects, moreProjects = within(&left, found.Projects)
	found.Sessions, moreSessions = within(&left, found.Sessions)
	found.More = found.More || moreProjects || moreSessions
	return found, err
}
