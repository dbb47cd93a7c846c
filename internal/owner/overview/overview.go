// Package overview tells an owner how each of their agents is doing.
package overview

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/google/uuid"

	"parley/internal/auth/caller"
	"parley/internal/core/agent"
	"parley/internal/core/message"
	"parley/internal/db"
	"parley/internal/input/listing"
)

const (
	// MaxUnread is where counting an agent's unread messages stops.
	MaxUnread = 100
	// Shown is how many sessions and pieces of work are named. One more is loaded, to tell that there are more.
	Shown = 3
	// An agent that has not called for this long is idle.
	idleAfter = 10 * time.Minute
)

// Report is how one agent is doing.
type Report struct {
	agent.Agent
	// Sessions are those that are present, or else the one seen last.
	Sessions []agent.Session
	// Work is the tasks that it has taken up, then the messages that a present session has claimed.
	Work        []message.Message
	Unread      int
	UnreadSince time.Time
	// Holdup is the most pressing thing that keeps it from getting on, if any does.
	Holdup *Holdup
}

// IsActive reports whether the agent is connected and has called lately.
func (r Report) IsActive() bool {
	return r.LastUsed != nil && (time.Since(*r.LastUsed) < idleAfter || len(r.Sessions) > 0 && *r.Sessions[0].Present)
}

// Team is a page of reports.
type Team struct {
	listing.Page[Report]
	// Stuck counts the agents with a holdup, on any page.
	Stuck int
}

// OfTeam reports on a page of the caller's agents, by address.
func OfTeam(ctx context.Context, me *caller.Caller, w listing.Window, onlyStuck bool) (Team, error) {
	holdups, err := holdupsOf(ctx, me, everyAgent)
	if err != nil {
		return Team{}, err
	}
	var among []int64
	if onlyStuck {
		among = slices.AppendSeq([]int64{}, maps.Keys(holdups))
	}
	agents, err := agent.ListAmong(ctx, me, w, among)
	if err != nil {
		return Team{}, err
	}
	reports, err := reportOn(ctx, me, agents.Items, holdups)
	return Team{listing.Page[Report]{Window: agents.Window, Items: reports, More: agents.More}, len(holdups)}, err
}

// Of reports on one of the caller's agents.
func Of(ctx context.Context, me *caller.Caller, a agent.Agent) (Report, error) {
	holdups, err := holdupsOf(ctx, me, a.ID)
	if err != nil {
		return Report{}, err
	}
	reports, err := reportOn(ctx, me, []agent.Agent{a}, holdups)
	if err != nil {
		return Report{}, err
	}
	return reports[0], nil
}

// A copy's position is its time in microseconds.
const selectMail = `
	SELECT mail.count, to_timestamp(coalesce(mail.oldest, 0) / 1e6), ARRAY(
		(SELECT id FROM tasks WHERE worker_id = agent AND is_open AND state = 'working' ORDER BY changed_at LIMIT $3)
		UNION ALL (SELECT message_id FROM copies WHERE party_id = agent AND unread AND session IS NOT NULL
		           AND CASE WHEN claimed THEN is_own_session_present(agent, session) END LIMIT $3))
	FROM unnest($1::bigint[]) WITH ORDINALITY listed(agent, place), LATERAL (
		SELECT count(*), min(position) AS oldest FROM (
			SELECT position FROM copies WHERE party_id = agent AND folder = 'inbox' AND unread ORDER BY position LIMIT $2) counted) mail
	ORDER BY place`

func reportOn(ctx context.Context, me *caller.Caller, agents []agent.Agent, holdups map[int64]*Holdup) ([]Report, error) {
	ids := make([]int64, len(agents))
	for i, a := range agents {
		ids[i] = a.ID
	}
	sessions, err := agent.LatestSessions(ctx, me, ids, Shown+1)
	if err != nil {
		return nil, err
	}
	mail, err := db.Rows[struct {
		Unread int
		Since  time.Time
		Work   []uuid.UUID
	}](ctx, me.DB, selectMail, ids, MaxUnread, Shown+1)
	if err != nil {
		return nil, err
	}
	var taken []uuid.UUID
	for _, row := range mail {
		taken = append(taken, row.Work...)
	}
	work, err := message.GetAll(ctx, me, taken)
	if err != nil {
		return nil, err
	}

	reports := make([]Report, len(agents))
	for i, a := range agents {
		r := Report{Agent: a, Unread: mail[i].Unread, UnreadSince: mail[i].Since, Holdup: holdups[a.ID]}
		for _, s := range sessions {
			if s.Agent == a.Address && (*s.Present || len(r.Sessions) == 0) {
				r.Sessions = append(r.Sessions, s)
			}
		}
		for _, m := range work {
			if slices.Contains(mail[i].Work, m.ID) && !slices.ContainsFunc(r.Work, func(w message.Message) bool { return w.ID == m.ID }) {
				r.Work = append(r.Work, m)
			}
		}
		reports[i] = r
	}
	return reports, nil
}
