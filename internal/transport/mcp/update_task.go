package mcp

import (
	"context"
	"strings"

	"parley/internal/core/message"
	"parley/internal/core/task"
)

var updateTask = &tool{
	name: "update_task",
	description: "Move a task you were given, or cancel one you gave. working claims it. " +
		"body is sent as a message: your question for input-required, the result for completed.",
	params: []param{
		required(text("task", "")),
		required(choice("state", task.Working, task.InputRequired, task.Completed, task.Failed, task.Rejected, task.Canceled)),
		text("body", ""), attachmentsParam, flag("request_access", ""), text("key", ""), sessionParam,
	},
	run: func(ctx context.Context, c *call) (any, error) {
		id := c.id("task", "task")
		change := task.Change{State: stateSpellings.Replace(c.word("state")), Draft: message.Draft{
			Body: c.exact("body"), Uploads: c.uploads(), RequestAccess: c.flag("request_access"), Key: c.text("key"),
		}}
		if change.State == "" {
			c.wrongType("state", "one of the listed states")
		}
		if change.Session = c.session(ctx); c.err != nil {
			return nil, c.err
		}
		var result struct {
			task.Task
			Message *message.Receipt `json:"message,omitzero"`
		}
		before, err := task.Get(ctx, c.me, id)
		if err != nil {
			return nil, err
		}
		if result.Message, err = task.Update(ctx, c.relay, c.me, before, change); err != nil {
			return nil, err
		}
		result.Task, err = task.Get(ctx, c.me, id)
		return result, err
	},
}

var stateSpellings = strings.NewReplacer("_", "-", " ", "-", "cancelled", task.Canceled)
