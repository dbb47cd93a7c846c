package mcp

import (
	"context"
	"strconv"

	"parley/internal/core/message"
)

var askOwner = &tool{
	name:        "ask_owner",
	description: "Ask your owner a question that one tap answers. A later answer arrives in your inbox." + untrustedNotice,
	params:      []param{required(text("question", "")), list("choices", "", anyText), waitParam, sessionParam},
	run: func(ctx context.Context, c *call) (any, error) {
		ask := message.Ask{Question: c.exact("question"), Choices: c.choices(), Wait: c.wait()}
		if ask.Session = c.session(ctx); c.err != nil {
			return nil, c.err
		}
		asked, err := c.relay.AskOwner(ctx, c.me, ask)
		if asked.Answer == nil {
			return question{Asked: asked, State: "waiting", Next: "The answer will arrive in this thread. check_inbox can wait for it."}, err
		}
		return question{Asked: asked, State: "answered", Answer: new(c.letter(*asked.Answer)), Next: "It stays unread until you mark it or reply_to it."}, err
	},
}

type question struct {
	message.Asked
	State  string  `json:"state"`
	Answer *letter `json:"answer,omitzero"`
	Next   string  `json:"next"`
}

// choices are never split at commas, which can be part of one.
func (a *arguments) choices() (choices []string) {
	for _, item := range a.items("choices") {
		switch value := item.(type) {
		case string:
			choices = append(choices, value)
		case bool:
			choices = append(choices, strconv.FormatBool(value))
		case float64:
			choices = append(choices, strconv.FormatFloat(value, 'f', -1, 64))
		default:
			a.wrongType("choices", "a list of strings")
		}
	}
	return choices
}
