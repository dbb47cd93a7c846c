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

// A model calls whoami first and often, so its lists are short.
const (
	siblingBytes    = 1200
	seatBytes       = 4000
	fetchedSiblings = 12 // more than fit
)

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
	if len(me.Projects) > 0 {
		if me.OpenTasks, err = task.CountInProjects(ctx, c.Me); err != nil {
			return me, err
		}
	}
	for _, open := range tasks {
		me.Tasks = append(me.Tasks, open.Task)
	}
	if subjects, err := c.subjectsOf(ctx, standing, me.Tasks); err != nil {
		return me, err
	} else if len(subjects) > 0 {
		me.Untrusted.Subjects = subjects
	}
	if me.Pins, err = message.CountPins(ctx, c.Me); err != nil {
		return me, err
	} else if len(me.Pins) > 0 {
		me.Next = "Read the pins: search_messages with pinned."
	}
	own, err := agent.OwnSession(ctx, c.Me, number)
	if err != nil {
		return me, err
	}
	me.Session = sessionOf(own)
	if me.Session.Untrusted.OtherNames, err = agent.OtherNames(ctx, c.Me, own.Name); err != nil {
		return me, err
	}
	sessions, err := agent.ListSessions(ctx, c.Me, c.Me.Address, fetchedSiblings)
	for _, session := range sessions {
		if session.Number != number {
			me.Siblings = append(me.Siblings, sessionOf(session))
		}
	}
	var moreSiblings, moreSeats bool
	me.Siblings, moreSiblings = within(new(budget(siblingBytes)), me.Siblings)
	me.Projects, moreSeats = within(new(budget(seatBytes)), me.Projects)
	me.More = moreSiblings || moreSeats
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
