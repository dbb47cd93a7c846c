package mcp

import (
	"context"

	"parley/internal/core/message"
	"parley/internal/core/search"
)

var searchMessages = &tool{
	name:        "search_messages",
	description: "Messages that hold all of these whole words, newest first." + untrustedNotice,
	readOnly:    true,
	params:      []param{required(text("query", "")), text("thread", ""), afterParam, limitParam},
	run: func(ctx context.Context, c *call) (any, error) {
		words, err := search.ParseQuery(c.text("query"))
		c.fail(err)
		query := message.SearchQuery{Words: words, Thread: c.id("thread", "thread"), After: c.text("after"), Size: c.size()}
		if c.err != nil {
			return nil, c.err
		}
		page, err := c.relay.Search(ctx, c.me, query)
		return c.page(page), err
	},
}
