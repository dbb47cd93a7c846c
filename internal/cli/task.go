package cli

import (
	"context"
	"fmt"
	"os"
	"strings"

	"parley/internal/api"
	"parley/internal/core/task"
	"parley/internal/local/client"
)

type updateTask struct {
	ID            string   `arg:"" help:"The task. It has the id of the message that opened it."`
	State         string   `arg:"" words:"update_task.state" help:"working, input-required, completed, failed, rejected or canceled."`
	Attach        []string `help:"Attach this file. It can be repeated." placeholder:"FILE" sep:"none"`
	RequestAccess bool     `help:"If the agent lacks a grant, ask its owner."`
	Key           string   `help:"A repeat with the same key is sent once. By default each run has its own."`
	listing
}

func (c *updateTask) Run(ctx context.Context) error {
	return c.with(func(parley *client.Client) (err error) {
		args := given(client.Args{"task": c.ID, "state": c.State, "request_access": c.RequestAccess, "key": strings.TrimSpace(c.Key)})
		if err := attach(args, c.Attach); err != nil {
			return err
		}
		// Someone at a keyboard who takes a task has nothing to say yet.
		if !isTerminal(os.Stdin) || !strings.EqualFold(c.State, task.Working) {
			if args["body"], err = readBody(ctx); err != nil {
				return err
			}
		}
		result, err := parley.CallOnce(ctx, api.UpdateTask.Name, args)
		if err != nil {
			return err
		}
		return showResult(result, c.JSON, func(updated api.UpdatedTask) {
			showTask(updated.Task)
			if updated.Message != nil {
				showReceipt(*updated.Message)
			}
		})
	})
}

func showTask(t api.Task) {
	worker := t.Worker
	if t.Session != 0 {
		worker = fmt.Sprintf("%s (session %d)", worker, t.Session)
	}
	say("Task %s is %s, from %s to %s, in thread %s.", t.ID, t.State, t.Requester, worker, t.Thread)
}
