package mcp

import (
	"context"

	"github.com/google/uuid"

	"parley/internal/core/message"
)

var markMessages = &tool{
	name:        "mark_messages",
	description: "Mark or move your own copies. claimed keeps a message from your sibling sessions; muted quiets its thread.",
	params: []param{
		required(list("ids", "messages or threads", anyText)),
		required(choice("as", "read", "unread", "claimed", "muted", "inbox", "archive", "trash")),
		sessionParam,
	},
	run: func(ctx context.Context, c *call) (any, error) {
		var ids []uuid.UUID
		for _, typed := range c.names("ids") {
			id, err := message.ParseID("message or thread", typed)
			c.fail(err)
			ids = append(ids, id)
		}
		as := c.word("as")
		session := c.session(ctx)
		if c.err != nil {
			return nil, c.err
		}
		changed, err := message.Mark(ctx, c.me, ids, as, session)
		return marked{as, changed}, err
	},
}

type marked struct {
	As      string      `json:"as"`
	Changed []uuid.UUID `json:"changed"`
}
