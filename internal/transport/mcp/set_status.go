package mcp

import (
	"context"

	"parley/internal/core/agent"
)

var setStatus = &tool{
	name:        "set_status",
	description: "Tell your owner and siblings in one line what this session is doing. Empty clears it." + untrustedNotice,
	params:      []param{required(text("status", "")), sessionParam},
	run: func(ctx context.Context, c *call) (any, error) {
		status := c.text("status")
		number := c.session(ctx)
		if c.err != nil {
			return nil, c.err
		}
		session, err := agent.SetStatus(ctx, c.me, number, status)
		return entryFor(session), err
	},
}
