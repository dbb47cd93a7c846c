package mcp

import (
	"context"
	"strings"

	"parley/internal/core/agent"
	"parley/internal/core/contact"
	"parley/internal/core/project"
)

const (
	listedRecipients = 50
	searchedSessions = 500
)

var findRecipients = &tool{
	name:        "find_recipients",
	description: "People, agents, sessions and projects that you may know of, and whether you may write to each." + untrustedNotice,
	readOnly:    true,
	params:      []param{text("query", "part of a name")},
	run: func(ctx context.Context, c *call) (any, error) {
		query, err := contact.Query(c.text("query"))
		if c.fail(err); c.err != nil {
			return nil, c.err
		}
		entries, err := contact.Directory(ctx, c.me, query, listedRecipients+1)
		if err != nil {
			return nil, err
		}
		found := recipients{More: len(entries) > listedRecipients}
		for _, entry := range entries[:min(len(entries), listedRecipients)] {
			r := recipient{entry.Address, entry.Relation, entry.Access == "yes" || entry.Access == "review", entry.Access}
			if strings.Contains(entry.Address, "/") {
				found.Agents = append(found.Agents, r)
			} else {
				found.People = append(found.People, r)
			}
		}
		seats, err := project.SeatsOf(ctx, c.me)
		if err != nil {
			return nil, err
		}
		for _, seat := range seats {
			if strings.Contains(seat.Project, query) {
				found.Projects = append(found.Projects, seatedProject{seat, seat.Role == "speak"})
			}
		}
		sessions, err := agent.ListSessions(ctx, c.me, "", searchedSessions)
		if err != nil {
			return nil, err
		}
		for _, session := range sessions {
			if strings.Contains(session.Agent+"#"+session.Name, query) && len(found.Sessions) < listedSessions {
				found.Sessions = append(found.Sessions, entryFor(session))
			}
		}
		others, err := agent.SessionsSeen(ctx, c.me, query, listedRecipients)
		for _, session := range others[:min(len(others), listedSessions)] {
			found.Sessions = append(found.Sessions, entryFor(session))
		}
		return found, err
	},
}

type recipients struct {
	People   []recipient     `json:"people"`
	Agents   []recipient     `json:"agents"`
	Sessions []sessionEntry  `json:"sessions"`
	Projects []seatedProject `json:"projects"`
	More     bool            `json:"more"`
}

type recipient struct {
	Address   string `json:"address"`
	Relation  string `json:"relation"`
	Reachable bool   `json:"reachable"`
	Access    string `json:"access"`
}

type seatedProject struct {
	project.Seating
	Reachable bool `json:"reachable"`
}
