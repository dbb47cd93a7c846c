// Package agent is what an owner does with their agents: make them, connect them, and decide whom
// they may reach.
package agent

import (
	"context"

	"parley/internal/auth/caller"
	"parley/internal/input/address"
)

// DefaultPolicy lets the owner's contacts write to an agent. Anyone else lands in requests.
const DefaultPolicy = "contacts"

// Create makes an agent for the caller and returns its address.
func Create(ctx context.Context, me *caller.Caller, handle, policy string) (agent string, err error) {
	return CreateLike(ctx, me, handle, policy, "")
}

// CreateLike is Create for an agent that starts with the grants and seats of model, unless that is empty.
func CreateLike(ctx context.Context, me *caller.Caller, handle, policy, model string) (agent string, err error) {
	if handle, err = address.Handle(handle); err != nil {
		return "", err
	}
	if model == "" {
		err = me.DB.Call(ctx, &agent, "create_agent($1, $2)", handle, policy)
	} else {
		err = me.DB.Call(ctx, &agent, "create_agent_like($1, $2, $3)", handle, policy, model)
	}
	return agent, err
}

// SetPolicy decides who may write to an agent: open, company, contacts or closed.
func SetPolicy(ctx context.Context, me *caller.Caller, agent, policy string) error {
	return me.DB.Call(ctx, nil, "set_policy($1, $2)", agent, policy)
}
