package mcp

import (
	"context"

	"github.com/google/uuid"

	"parley/internal/core/message"
)

var readThread = &tool{
	name:        "read_thread",
	description: "A thread's messages, oldest first: by default the opening one and the latest." + untrustedNotice,
	readOnly:    true,
	params:      []param{required(text("thread", "")), text("before", "message id"), text("after", "message id"), limitParam},
	run: func(ctx context.Context, c *call) (any, error) {
		query := message.ThreadQuery{
			Thread: c.id("thread", "thread"), Before: c.id("before", "message"), After: c.id("after", "message"), Size: c.size(), WithOpening: true,
		}
		if c.err != nil {
			return nil, c.err
		}
		page, err := message.ReadThread(ctx, c.me, query)
		return threadPage{c.letters(page.Messages), page.More, page.Earlier, page.Thread.Paused}, err
	},
}

type threadPage struct {
	Messages []letter `json:"messages"`
	More     bool     `json:"more"`
	// Before is the argument that reads what was left out.
	Before uuid.UUID `json:"before,omitzero"`
	Paused bool      `json:"paused,omitzero"`
}
