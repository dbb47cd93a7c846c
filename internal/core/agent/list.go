package agent

import (
	"context"
	"strings"
	"time"

	"parley/internal/auth/caller"
	"parley/internal/db"
	"parley/internal/input/address"
	"parley/internal/input/listing"
	"parley/internal/refusal"
)

// Agent is one of the caller's agents, as its owner sees it.
type Agent struct {
	ID      int64
	Address string
	Policy  string
	// IsOutside is set if it stands for an A2A service.
	IsOutside bool
	// Connections counts those that are live, and LastUsed is the latest call on any of them.
	Connections int
	LastUsed    *time.Time
	// HasCalled is set if it has ever called, even on a connection that has ended since.
	HasCalled bool
}

// Handle is the part of the address that follows the owner's.
func (a Agent) Handle() string {
	_, handle, _ := strings.Cut(a.Address, "/")
	return handle
}

// selectAgents describes the agents that a condition on parties picks.
func selectAgents(picking string) string {
	return `
	SELECT p.id, p.address, p.policy, p.is_outside, c.live, c.last_used,
	       c.used > 0 OR (SELECT true FROM sessions WHERE agent_id = p.id LIMIT 1) IS NOT NULL
	FROM (SELECT id, address, policy, is_outside FROM parties p WHERE p.id <> p.account_id AND ` + picking + `) p, LATERAL (
		SELECT count(*) FILTER (WHERE is_live) AS live, max(last_used_at) FILTER (WHERE is_live) AS last_used, count(last_used_at) AS used
		FROM (SELECT last_used_at, revoked_at IS NULL AND expires_at > now() AS is_live FROM credentials WHERE party_id = p.id) c) c
	ORDER BY p.address`
}

// Get finds one of the caller's agents by its handle.
func Get(ctx context.Context, me *caller.Caller, typed string) (Agent, error) {
	handle, err := address.Handle(typed)
	if err != nil {
		return Agent{}, refusal.NoSuch("agent")
	}
	return db.One[Agent](ctx, me.DB, "agent", selectAgents(`p.address = $1`), me.Owner()+"/"+handle)
}

// List returns a page of the caller's agents, by address. A query matches the handle alone, unless it has a slash.
func List(ctx context.Context, me *caller.Caller, w listing.Window) (listing.Page[Agent], error) {
	return ListAmong(ctx, me, w, nil)
}

// ListAmong is List for the agents with these ids, unless that is nil.
func ListAmong(ctx context.Context, me *caller.Caller, w listing.Window, ids []int64) (listing.Page[Agent], error) {
	agents, err := db.Rows[Agent](ctx, me.DB, selectAgents(`p.account_id = $1 AND ($5::bigint[] IS NULL OR p.id = ANY ($5))
		AND strpos(CASE WHEN strpos($2, '/') > 0 THEN p.address ELSE split_part(p.address, '/', 2) END, $2) > 0
		ORDER BY p.address || '' OFFSET $3 LIMIT $4`), me.Account, w.Query, w.Offset(), w.Limit(), ids)
	return listing.Of(w, agents), err
}
