package mcp

import (
	"context"
	"time"

	"github.com/google/uuid"

	"parley/internal/core/agent"
	"parley/internal/core/message"
	"parley/internal/core/project"
	"parley/internal/core/task"
)

const listedSessions = 20

var whoami = &tool{
	name: "whoami",
	description: "Your address, owner, sessions, projects, unread count and unfinished business. Call it first, and after losing context. " +
		"In every tool, session is a short name for this running copy of you." + untrustedNotice,
	readOnly: true,
	params:   []param{sessionParam},
	run: func(ctx context.Context, c *call) (any, error) {
		number := c.session(ctx)
		if c.err != nil {
			return nil, c.err
		}
		standing, err := message.StandingOf(ctx, c.me, number)
		if err != nil {
			return nil, err
		}
		result := identity{
			Address: c.me.Address, Owner: c.me.Owner(),
			Unread: standing.Unread, Awaiting: standing.Awaiting, Claimed: standing.Claimed, Held: standing.Held,
		}
		if result.Projects, err = project.SeatsOf(ctx, c.me); err != nil {
			return nil, err
		}
		if result.Tasks, err = task.ListOpen(ctx, c.me); err != nil {
			return nil, err
		}
		own, err := agent.OwnSession(ctx, c.me, number)
		if err != nil {
			return nil, err
		}
		result.Session = entryFor(own)
		sessions, err := agent.ListSessions(ctx, c.me, c.me.Address, listedSessions)
		for _, session := range sessions {
			if session.Number != number {
				result.Siblings = append(result.Siblings, entryFor(session))
			}
		}
		return result, err
	},
}

type identity struct {
	Address  string            `json:"address"`
	Owner    string            `json:"owner"`
	Session  sessionEntry      `json:"session"`
	Siblings []sessionEntry    `json:"siblings"`
	Projects []project.Seating `json:"projects"`
	Unread   int               `json:"unread"`
	Awaiting []uuid.UUID       `json:"awaiting"`
	Claimed  []uuid.UUID       `json:"claimed"`
	Held     []uuid.UUID       `json:"held"`
	Tasks    []task.Task       `json:"tasks"`
}

type sessionEntry struct {
	Agent     string    `json:"agent"`
	Number    int32     `json:"number"`
	LastSeen  time.Time `json:"last_seen"`
	Present   *bool     `json:"present,omitzero"`
	Untrusted struct {
		Name   string `json:"name"`
		Status string `json:"status,omitzero"`
	} `json:"untrusted,omitzero"`
}

func entryFor(session agent.Session) sessionEntry {
	entry := sessionEntry{Agent: session.Agent, Number: session.Number, LastSeen: session.LastSeen.UTC().Truncate(time.Second)}
	entry.Present, entry.Untrusted.Name, entry.Untrusted.Status = session.Present, session.Name, session.Status
	return entry
}
