package cli

import (
	"context"
	"errors"
	"slices"
	"strings"

	"parley/internal/api"
	"parley/internal/local/client"
)

type mark struct {
	Words []string `arg:"" optional:"" name:"as-and-ids" words:"mark_messages.as" help:"read, unread, claimed, muted, inbox, archive, trash, pinned or unpinned, and the ids of messages or threads."`
	As    string   `help:"How to mark them, as a flag." words:"mark_messages.as" placeholder:"AS"`
	IDs   []string `name:"ids" help:"The ids, as a flag." placeholder:"ID"`
	listing
}

func (c *mark) Run(ctx context.Context) error {
	choices := wordsOf(api.MarkMessages.Operation, "as")
	for _, word := range c.Words {
		if c.As == "" && slices.Contains(choices, strings.ToLower(word)) {
			c.As = word
		} else {
			c.IDs = append(c.IDs, word)
		}
	}
	if c.As == "" || len(c.IDs) == 0 {
		return exit{statusUsage, errors.New("say how to mark them, and what: parley mark " + strings.Join(choices, "|") + " ID")}
	}
	return callAndShow(ctx, c.listing, api.MarkMessages, client.Args{"ids": c.IDs, "as": c.As}, func(marked api.Marked) {
		say("Marked as %s: %d changed.", marked.As, len(marked.Changed))
	})
}
