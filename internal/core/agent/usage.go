package agent

import (
	"context"

	"parley/internal/auth/caller"
	"parley/internal/db"
)

// UsageHours is how far back Usage looks.
const UsageHours = 24

// Usage is what an agent has sent, beside the budgets that it is held to.
type Usage struct {
	// Sent and Busiest have one number for each hour, oldest first and ending now: all of the
	// agent's messages, and those in the thread where it sent most.
	Sent, Busiest []int64
	ThreadBudget  int64
	// AccountSent is what all of the owner's agents sent in the past hour.
	AccountSent, AccountBudget int64
}

// UsageOf counts an agent's messages. A sent copy's position is its time in microseconds.
func UsageOf(ctx context.Context, me *caller.Caller, a Agent) (Usage, error) {
	return db.One[Usage](ctx, me.DB, "agent", `
		SELECT array_agg(hour.sent ORDER BY age DESC), array_agg(hour.busiest ORDER BY age DESC),
		       current_setting('parley.thread_budget')::bigint,
		       (SELECT coalesce(sum(sent), 0) FROM meters m, unnest(m.this_minute || m.earlier_minutes) WITH ORDINALITY u(sent, n)
		        WHERE m.account_id = $2 AND m.minute - (n - 1) >= floor(date_part('epoch', now()) / 60) - 60),
		       current_setting('parley.hourly_sends')::bigint
		FROM generate_series(0, $3::integer - 1) age,
		LATERAL (SELECT ((date_part('epoch', now()) - age * 3600) * 1e6)::bigint OFFSET 0) edge(ends),
		LATERAL (SELECT coalesce(sum(n), 0)::bigint AS sent, coalesce(max(n), 0) AS busiest FROM (
			SELECT count(*) AS n FROM copies
			WHERE party_id = $1 AND folder = 'sent' AND unread = false AND position > ends - 3600000000 AND position <= ends
			GROUP BY thread_id) by_thread) hour`, a.ID, me.Account, UsageHours)
}
