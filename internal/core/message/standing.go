package message

import (
	"context"

	"github.com/google/uuid"

	"parley/internal/auth/caller"
	"parley/internal/db"
)

// MaxUnreadCount is where counting unread messages stops.
const MaxUnreadCount = 1000

// Standing is what one session of an agent has in hand.
type Standing struct {
	Unread int
	// Claimed is the unread messages that it has claimed.
	Claimed []uuid.UUID
	// Awaiting is the recent threads where it wrote last and wants an answer, which may still come.
	Awaiting []uuid.UUID
	// Unanswered is what it wrote last in each of those.
	Unanswered []uuid.UUID
	// Held is its recent messages that wait for the owner's review.
	Held []uuid.UUID
}

// StandingOf returns short lists from which a session can recover what it was doing.
func StandingOf(ctx context.Context, me *caller.Caller, session int32) (Standing, error) {
	return db.One[Standing](ctx, me.DB, "session", `
		WITH latest AS MATERIALIZED (
			SELECT m.* FROM (SELECT last_message_id FROM unnest($4::text[]) wanted_shelf,
			                 LATERAL (SELECT last_message_id, active_at FROM participants WHERE party_id = $1 AND shelf = wanted_shelf
			                          ORDER BY active_at DESC LIMIT 100) shelved
			                 ORDER BY active_at DESC LIMIT 100) p,
			LATERAL (SELECT id, thread_id, project_id, state, no_reply, author_id, session FROM messages WHERE id = p.last_message_id OFFSET 0) m
			WHERE m.author_id = $1 AND m.session = $2),
		awaited AS MATERIALIZED (
			SELECT id, thread_id FROM latest LEFT JOIN LATERAL (
				SELECT wake FROM copies WHERE message_id = latest.id AND party_id = $1 AND NOT outgoing OFFSET 0) news ON true
			WHERE state = 'sent' AND NOT no_reply
			  AND CASE WHEN wake = 'dismissed' THEN false WHEN wake IS NULL OR project_id IS NOT NULL THEN true
			           ELSE delivery_states(ARRAY[id]) @? '$.*[*] ? (@.state != "refused" && @.state != "no_grant")' END
			LIMIT 10)
		SELECT (SELECT count(*) FROM (SELECT FROM copies WHERE party_id = $1 AND folder = 'inbox' AND unread
		                              AND (session IS NULL OR session = $2) LIMIT $3) counted),
		       ARRAY(SELECT message_id FROM copies WHERE party_id = $1 AND unread AND session = $2 AND claimed LIMIT 10),
		       ARRAY(SELECT thread_id FROM awaited),
		       ARRAY(SELECT id FROM awaited),
		       ARRAY(SELECT id FROM latest WHERE state = 'held' LIMIT 10)`, me.Party, session, MaxUnreadCount, everyShelf)
}
