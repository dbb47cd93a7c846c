package cli

import (
	"context"
	"strings"

	"parley/internal/api"
	"parley/internal/local/client"
)

type status struct {
	Words []string `arg:"" optional:"" name:"text" help:"The new status. \"\" clears it. With none, the status is printed."`
	listing
}

func (c *status) Run(ctx context.Context) error {
	if len(c.Words) > 0 {
		return callAndShow(ctx, c.listing, api.SetStatus, client.Args{"status": strings.Join(c.Words, " ")}, showStatus)
	}
	return c.with(func(parley *client.Client) error {
		me, err := parley.Whoami(ctx)
		if err != nil {
			return err
		} else if c.JSON {
			return printJSON(me.Session)
		}
		showStatus(me.Session)
		return nil
	})
}

func showStatus(s api.Session) {
	if s.Untrusted.Status == "" {
		say("Session %d of %s has no status.", s.Number, s.Agent)
		return
	}
	say("Session %d of %s has the status:", s.Number, s.Agent)
	quote(s.Untrusted.Status)
}
