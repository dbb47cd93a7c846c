package webhook

import (
	"context"
	"net/url"
	"time"

	"parley/internal/auth/caller"
	"parley/internal/db"
)

// Webhook is what an owner is shown of one. The rest of its URL is often a secret.
type Webhook struct {
	ID          int64
	Session     int32
	DeliveredAt *time.Time
	Failing     bool
	Host        string
}

// List returns the webhooks of one of the caller's agents.
func List(ctx context.Context, me *caller.Caller, agent string) ([]Webhook, error) {
	rows, err := db.Rows[struct {
		Webhook
		Agent  int64
		Sealed []byte
	}](ctx, me.DB, `
		SELECT w.id, w.session, w.delivered_at, w.failing, '', w.agent_id, w.sealed
		FROM parties p JOIN webhooks w ON w.agent_id = p.id
		WHERE p.address = $1 AND NOT w.ended AND w.expires_at > now() ORDER BY w.id`, agent)
	hooks := make([]Webhook, len(rows))
	for i, row := range rows {
		t, err := openTarget(me.Vault, row.Agent, row.Sealed)
		if err != nil {
			return nil, err
		}
		hooks[i] = row.Webhook
		if parsed, err := url.Parse(t.URL); err == nil {
			hooks[i].Host = parsed.Host
		}
	}
	return hooks, err
}

// End stops a webhook of one of the caller's agents.
func End(ctx context.Context, me *caller.Caller, agent string, id int64) error {
	return me.DB.Call(ctx, nil, "end_webhook($1, $2)", agent, id)
}
