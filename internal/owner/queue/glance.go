// Package queue gathers everything that waits for an owner's decision.
package queue

import (
	"context"

	"parley/internal/auth/caller"
	"parley/internal/db"
)

// Glance is what every page of the app shows about its reader.
type Glance struct {
	Admin bool
	// Unread counts, up to 100, the messages to the person in the threads of their inbox.
	Unread int
	// Waiting counts each kind of card up to 100.
	Waiting int
}

// GlanceOf counts what waits for a person.
func GlanceOf(ctx context.Context, me *caller.Caller) (Glance, error) {
	return db.One[Glance](ctx, me.DB, "account", `
		SELECT is_admin, unread_in_inbox($1, 100), (SELECT count(*) FROM (
			(SELECT FROM review_queue WHERE account_id = $1 LIMIT 100)
			UNION ALL (SELECT FROM parties p, LATERAL (SELECT message_id FROM copies WHERE party_id = p.id AND folder = 'requests' LIMIT 100) c
			           WHERE p.account_id = $1 GROUP BY c.message_id LIMIT 100)
			UNION ALL (SELECT FROM contact_requests WHERE to_id = $1 LIMIT 100)
			UNION ALL (SELECT FROM project_members WHERE account_id = $1 AND joined_at IS NULL LIMIT 100)
			UNION ALL (SELECT FROM open_questions(NULL, 100))
			UNION ALL (SELECT FROM pauses WHERE account_id = $1 LIMIT 100)
			UNION ALL (SELECT FROM activity WHERE account_id = $1 AND is_news LIMIT 100)) cards)
		FROM accounts WHERE id = $1`, me.Account)
}
