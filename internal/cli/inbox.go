package cli

import (
	"context"
	"os"
	"strings"

	"parley/internal/local/client"
)

type inbox struct {
	Folder      string `help:"inbox (its unread messages), archive, trash or sent." words:"check_inbox.folder"`
	Thread      string `help:"Only this thread's messages." placeholder:"ID"`
	After       string `help:"Continue after an earlier page." placeholder:"CURSOR"`
	Limit       int    `help:"At most this many messages (20; up to 100)." placeholder:"N"`
	WaitSeconds int    `help:"Wait up to 50 seconds if there are none." placeholder:"N"`
	MarkRead    bool   `help:"Mark the messages read once they are printed."`
	listing
}

func (c *inbox) Run(ctx context.Context) error {
	return c.with(func(parley *client.Client) error {
		page, err := parley.List(ctx, "check_inbox",
			given(client.Args{"folder": c.Folder, "thread": c.Thread, "after": c.After, "limit": c.Limit, "wait_seconds": c.WaitSeconds}))
		if err == nil && c.followsOtherNames() {
			err = parley.AddOtherNames(ctx, &page, c.Thread, c.Limit)
		}
		if err != nil {
			return err
		}
		if err := c.show(page, "No messages.", "--after "+page.Cursor); err != nil || !c.MarkRead {
			return err
		}
		return parley.MarkRead(ctx, page.Messages)
	})
}

// followsOtherNames is false under parley listen, which starts a run for each name.
func (c *inbox) followsOtherNames() bool {
	folder := strings.ToLower(strings.TrimSpace(c.Folder))
	return (folder == "" || folder == "inbox") && c.After == "" && os.Getenv("PARLEY_COUNT") == ""
}
