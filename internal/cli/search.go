package cli

import (
	"context"
	"strings"

	"parley/internal/local/client"
)

type search struct {
	Words  []string `arg:"" optional:"" help:"Whole words, all of which must occur."`
	Query  string   `help:"The words, as a flag." placeholder:"WORDS"`
	Thread string   `help:"Only in this thread." placeholder:"ID"`
	After  string   `help:"Continue after an earlier page." placeholder:"CURSOR"`
	Limit  int      `help:"At most this many messages (20; up to 100)." placeholder:"N"`
	listing
}

func (c *search) Run(ctx context.Context) error {
	return c.with(func(parley *client.Client) error {
		args := given(client.Args{"thread": c.Thread, "after": c.After, "limit": c.Limit})
		args["query"] = strings.Join(append(c.Words, c.Query), " ")
		page, err := parley.List(ctx, "search_messages", args)
		for args["after"] = page.Cursor; err == nil && page.More && len(page.Messages) == 0; args["after"] = page.Cursor {
			page, err = parley.List(ctx, "search_messages", args)
		}
		if err != nil {
			return err
		}
		return c.show(page, "No message has all of these words.", "--after "+page.Cursor)
	})
}
