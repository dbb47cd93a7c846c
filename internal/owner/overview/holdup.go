package overview

import (
	"context"
	"time"

	"github.com/google/uuid"

	"parley/internal/auth/caller"
	"parley/internal/db"
)

// Cause is why an agent is stuck.
type Cause int

// The causes, the most pressing first. selectHoldups gives them by number.
const (
	// Unconnected: mail that wants an answer waits, and no connection has called.
	Unconnected Cause = iota
	Paused
	InReview
	Asking
	// Abandoned: the session that works on a task is away.
	Abandoned
	InRequests
	// Asleep: mail that wants an answer has waited, and the agent is idle.
	Asleep
	WebhookFailing
	ServiceFailing
)

// Holdup is something that keeps an agent from getting on until its owner acts.
type Holdup struct {
	Agent int64
	Cause Cause
	// About is the message or task, or for a pause the thread.
	About uuid.UUID
	Since time.Time
}

const everyAgent = 0

// Each list of the owner's is read once, and only as far as a queue that is far behind would need.
// What is kept by agent costs one index lookup for each.
const selectHoldups = `
	WITH mine AS MATERIALIZED (SELECT id FROM parties WHERE account_id = $1 AND id <> $1 AND $2::bigint IN (0, id))
	SELECT DISTINCT ON (agent) * FROM (
		SELECT mine.id, CASE WHEN heard.at IS NULL THEN 0 ELSE 6 END, mail.message_id, mail.at FROM mine,
		LATERAL (SELECT message_id, to_timestamp(position / 1e6) AS at FROM (
		           SELECT message_id, position FROM copies WHERE party_id = mine.id AND folder = 'inbox' AND unread ORDER BY position LIMIT 100) c
		         WHERE NOT (SELECT no_reply FROM messages WHERE id = c.message_id) LIMIT 1) mail,
		LATERAL (SELECT max(last_used_at) AS at FROM credentials
		         WHERE party_id = mine.id AND revoked_at IS NULL AND expires_at > now() AND mail.at IS NOT NULL) heard
		WHERE heard.at IS NULL
		   OR greatest(mail.at, heard.at, (SELECT max(last_seen_at) FROM sessions WHERE agent_id = mine.id)) < now() - $3::interval

		UNION ALL SELECT p.party_id, 1, z.thread_id, z.at FROM (SELECT * FROM pauses WHERE account_id = $1 LIMIT 1000) z,
		LATERAL (SELECT paused, stopped_agents FROM threads WHERE id = z.thread_id OFFSET 0) t,
		LATERAL (SELECT party_id FROM participants WHERE thread_id = z.thread_id OFFSET 0) p
		WHERE t.paused OR p.party_id = ANY (t.stopped_agents)

		UNION ALL SELECT m.author_id, waiting.cause, waiting.id, m.sent_at FROM (
			(SELECT message_id, 2 FROM review_queue WHERE account_id = $1 ORDER BY message_id LIMIT 1000)
			UNION ALL SELECT id, 3 FROM open_questions(NULL, 1000)) waiting(id, cause),
		LATERAL (SELECT author_id, sent_at FROM messages WHERE id = waiting.id OFFSET 0) m

		UNION ALL SELECT mine.id, 4, k.id, k.changed_at FROM mine,
		LATERAL (SELECT id, changed_at FROM tasks WHERE worker_id = mine.id AND is_open
		         AND CASE WHEN state = 'working' THEN NOT is_own_session_present(worker_id, session) END ORDER BY changed_at LIMIT 1) k

		UNION ALL SELECT mine.id, 5, c.message_id, to_timestamp(c.position / 1e6) FROM mine,
		LATERAL (SELECT message_id, position FROM copies WHERE party_id = mine.id AND folder = 'requests' AND NOT unread ORDER BY position LIMIT 1) c

		UNION ALL SELECT mine.id, 7, '00000000-0000-0000-0000-000000000000', now() FROM mine,
		LATERAL (SELECT FROM webhooks WHERE agent_id = mine.id AND failing AND NOT ended AND expires_at > now() LIMIT 1) hook

		UNION ALL SELECT mine.id, 8, '00000000-0000-0000-0000-000000000000', service.called_at FROM mine,
		LATERAL (SELECT called_at FROM outside_agents WHERE agent_id = mine.id AND problem IS NOT NULL OFFSET 0) service
	) holdups(agent, cause, about, since)
	WHERE agent = ANY (ARRAY(SELECT id FROM mine))
	ORDER BY agent, cause, since`

// holdupsOf finds the most pressing holdup of one of the caller's agents, or of each.
func holdupsOf(ctx context.Context, me *caller.Caller, agent int64) (map[int64]*Holdup, error) {
	holdups, err := db.Rows[Holdup](ctx, me.DB, selectHoldups, me.Account, agent, idleAfter)
	byAgent := make(map[int64]*Holdup, len(holdups))
	for i := range holdups {
		byAgent[holdups[i].Agent] = &holdups[i]
	}
	return byAgent, err
}
