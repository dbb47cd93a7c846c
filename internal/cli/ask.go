package cli

import (
	"context"
	"strings"

	"parley/internal/api"
	"parley/internal/local/client"
)

type ask struct {
	Words       []string `arg:"" optional:"" name:"question" help:"The question. With none, it is standard input."`
	Choice      []string `aliases:"choices" help:"An answer that one tap gives. It can be repeated." placeholder:"TEXT" sep:"none"`
	WaitSeconds int      `help:"Wait up to 50 seconds for the answer." placeholder:"N"`
	listing
}

func (c *ask) Run(ctx context.Context) (err error) {
	question := strings.Join(c.Words, " ")
	if len(c.Words) == 0 {
		if question, err = readBody(ctx); err != nil {
			return err
		}
	}
	args := given(client.Args{"wait_seconds": c.WaitSeconds})
	args["question"], args["choices"] = question, c.Choice
	return callAndShow(ctx, c.listing, api.AskOwner, args, func(asked api.Question) {
		if asked.Answer == nil {
			say("Question %s is %s, in thread %s.", asked.ID, asked.State, asked.Thread)
			return
		}
		say(marginNotice)
		showMessage(*asked.Answer)
	})
}
