package service

import (
	"context"
	"time"

	"parley/internal/api"
	"parley/internal/core/agent"
	"parley/internal/core/message"
	"parley/internal/core/project"
	"parley/internal/core/task"
)

const listedSessions = 20

func (c *Call) whoami(ctx context.Context, args api.InSession) (me api.Identity, err error) {
	number, err := c.Session(ctx, args)
	if err != nil {
		return me, err
	}
	standing, err := message.StandingOf(ctx, c.Me, number)
	if err != nil {
		return me, err
	}
	me = api.Identity{
		Address: c.Me.Address, Owner: c.Me.Owner(),
		Unread: standing.Unread, Awaiting: standing.Awaiting, Claimed: standing.Claimed, Held: standing.Held,
	}
	if me.Projects, err = project.SeatsOf(ctx, c.Me); err != nil {
		return me, err
	}
	tasks, err := task.ListOpen(ctx, c.Me)
	if err != nil {
		return me, err
	}
	for _, open := range tasks {
		me.Tasks = append(me.Tasks, open.Task)
	}
	own, err := agent.OwnSession(ctx, c.Me, number)
	if err != nil {
		return me, err
	}
	me.Session = sessionOf(own)
	sessions, err := agent.ListSessions(ctx, c.Me, c.Me.Address, listedSessions)
	for _, session := range sessions {
		if session.Number != number {
			me.Siblings = append(me.Siblings, sessionOf(session))
		}
	}
	return me, err
}

func (c *Call) setStatus(ctx context.Context, args api.SetStatusArgs) (api.Session, error) {
	number, err := c.Session(ctx, args.InSession)
	if err != nil {
		return api.Session{}, err
	}
	session, err := agent.SetStatus(ctx, c.Me, number, args.Status)
	return sessionOf(session), err
}

func sessionOf(s agent.Session) api.Session {
	return api.Session{
		Agent: s.Agent, Number: s.Number, LastSeen: s.LastSeen.UTC().Truncate(time.Second), Present: s.Present,
		Untrusted: api.SessionText{Name: s.Name, Status: s.Status},
	}
}
