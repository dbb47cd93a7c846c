package mcp

import (
	"cmp"
	"context"
	"time"

	"parley/internal/core/message"
)

// Several harnesses give up on a silent call at 60 seconds.
const maxWaitSeconds = 50

var waitParam = number("wait_seconds", "0 to 50")

func (a *arguments) wait() time.Duration {
	return time.Duration(a.number("wait_seconds", 0, 0, maxWaitSeconds)) * time.Second
}

var checkInbox = &tool{
	name:        "check_inbox",
	description: "Unread messages, oldest first. They stay unread until you mark them or reply_to them." + untrustedNotice,
	readOnly:    true,
	params: []param{
		choice("folder", "inbox", "archive", "trash", "sent"), text("thread", ""), afterParam, limitParam, waitParam, sessionParam,
	},
	run: func(ctx context.Context, c *call) (any, error) {
		query := message.InboxQuery{
			Folder: cmp.Or(c.word("folder"), "inbox"), Thread: c.id("thread", "thread"), After: c.text("after"), Size: c.size(), Wait: c.wait(),
		}
		if query.Session = c.session(ctx); c.err != nil {
			return nil, c.err
		}
		page, err := c.relay.Inbox(ctx, c.me, query)
		return c.page(page), err
	},
}
