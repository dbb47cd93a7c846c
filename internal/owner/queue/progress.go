package queue

import (
	"context"

	"parley/internal/auth/caller"
	"parley/internal/db"
)

// Progress is how far a person has come with their first agent.
type Progress struct {
	Admin bool
	// Agent is their first connected agent, else their first, else empty.
	Agent     string
	Connected bool
	SaidHello bool // any of their agents has ever sent a message
	Hidden    bool // they have put the checklist away
}

// ProgressOf is what the first-run checklist is drawn from.
func ProgressOf(ctx context.Context, me *caller.Caller) (Progress, error) {
	return db.One[Progress](ctx, me.DB, "account", `
		SELECT a.is_admin, coalesce(agent.address, ''), hello.said OR agent.connected IS TRUE, hello.said, a.hides_checklist
		FROM accounts a
		CROSS JOIN LATERAL (SELECT EXISTS (SELECT FROM meters WHERE account_id = $1 AND agent_has_sent) AS said) hello
		LEFT JOIN LATERAL (
			SELECT address, NOT hello.said AND EXISTS (
				SELECT FROM credentials WHERE party_id = p.id AND last_used_at IS NOT NULL AND revoked_at IS NULL OFFSET 0) AS connected
			FROM parties p WHERE account_id = $1 AND id <> $1 ORDER BY connected DESC, created_at, address LIMIT 1) agent ON true
		WHERE a.id = $1`, me.Account)
}

// HideChecklist puts the first-run checklist away for good.
func HideChecklist(ctx context.Context, me *caller.Caller) error {
	return me.DB.Call(ctx, nil, "hide_checklist()")
}
