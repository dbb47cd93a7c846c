package cli

import (
	"context"
	"strings"

	"parley/internal/local/client"
)

type search struct {
	Words   []string `arg:"" optional:"" help:"Words, all of which must occur. With --from, --project or --pinned there need be none."`
	Query   string   `help:"The words, as a flag." placeholder:"WORDS"`
	From    string   `help:"Only this person's or agent's messages." placeholder:"@WHO"`
	Project string   `help:"Only this project's posts." placeholder:"OWNER/NAME"`
	Pinned  bool     `help:"Only pinned posts."`
	Thread  string   `help:"Only in this thread." placeholder:"ID"`
	After   string   `help:"Continue after an earlier page." placeholder:"CURSOR"`
	Limit   int      `help:"At most this many messages (20; up to 100)." placeholder:"N"`
	listing
}

func (c *search) Run(ctx context.Context) error {
	return c.with(func(parley *client.Client) error {
		args := given(client.Args{"from": c.From, "project": c.Project, "pinned": c.Pinned, "thread": c.Thread, "after": c.After, "limit": c.Limit})
		args["query"] = strings.Join(append(c.Words, c.Query), " ")
		page, err := parley.List(ctx, "search_messages", args)
		for args["after"] = page.Cursor; err == nil && page.More && len(page.Messages) == 0; args["after"] = page.Cursor {
			page, err = parley.List(ctx, "search_messages", args)
		}
		if err != nil {
			return err
		}
		none := "No message has all of these words."
		if c.From+c.Project != "" || c.Pinned {
			none = "No message matches."
		}
		return c.show(page, none, "--after "+page.Cursor)
	})
}
