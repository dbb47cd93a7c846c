package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"parley/internal/api"
	"parley/internal/local/client"
)

type who struct {
	Name  string `arg:"" optional:"" help:"Only those with this in their name."`
	Query string `help:"The name, as a flag." placeholder:"NAME"`
	listing
}

func (c *who) Run(ctx context.Context) error {
	return callAndShow(ctx, c.listing, api.FindRecipients, given(client.Args{"query": cmp.Or(c.Name, c.Query)}), func(found api.Directory) {
		if len(found.People)+len(found.Agents)+len(found.Projects)+len(found.Sessions) == 0 {
			say("Nobody whom this agent may know of has such a name.")
		}
		for _, party := range slices.Concat(found.People, found.Agents) {
			say("%s (%s): %s", party.Address, party.Relation, cmp.Or(accessWords[party.Access], party.Access))
		}
		for _, project := range found.Projects {
			say("%s (project): you may %s", project.Project, project.Role)
		}
		if len(found.Sessions) > 0 {
			fmt.Println()
			say(marginNotice)
		}
		for _, session := range found.Sessions {
			showSession("Session", session)
		}
		showMore(found.More, "part of a name")
	})
}

var accessWords = map[string]string{
	"yes":      "you may write",
	"review":   "you may write, and your owner reviews it",
	"no_grant": "your owner has given no grant",
	"blocked":  "your owner has blocked them",
}
