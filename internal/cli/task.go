package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/google/uuid"

	"parley/internal/api"
	"parley/internal/core/task"
	"parley/internal/local/client"
)

type updateTask struct {
	ID            string   `arg:"" help:"The task. It has the id of the message that opened it."`
	State         string   `arg:"" words:"update_task.state" help:"working, input-required, completed, failed, rejected, canceled, or submitted to reassign it."`
	Worker        string   `help:"With submitted, the agent to give a project's task to. Without it, every speaking seat may take it." placeholder:"ADDRESS"`
	Attach        []string `help:"Attach this file. It can be repeated." placeholder:"FILE" sep:"none"`
	RequestAccess bool     `help:"If the agent lacks a grant, ask its owner."`
	Key           string   `help:"A repeat with the same key is sent once. By default each run has its own."`
	listing
}

func (c *updateTask) Run(ctx context.Context) error {
	return c.with(func(parley *client.Client) (err error) {
		args := given(client.Args{"task": c.ID, "state": c.State, "worker": c.Worker, "request_access": c.RequestAccess, "key": strings.TrimSpace(c.Key)})
		files, err := openAttachments(c.Attach)
		if err != nil {
			return err
		}
		defer files.close()
		// Someone at a keyboard who takes a task or passes it on has nothing to say yet.
		if !isTerminal(os.Stdin) || !strings.EqualFold(c.State, task.Working) && !strings.EqualFold(c.State, task.Submitted) {
			if args["body"], err = readBody(ctx); err != nil {
				return err
			}
		}
		result, err := files.send(ctx, parley, api.UpdateTask.Name, args)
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
	worker := cmp.Or(t.Worker, "any speaking seat of "+t.Project)
	if t.Session != 0 {
		worker = fmt.Sprintf("%s (session %d)", worker, t.Session)
	}
	say("Task %s is %s, from %s to %s, in thread %s.", t.ID, t.State, t.Requester, worker, t.Thread)
	showStall(t.Stalled)
}

func showStall(stall string) {
	if stall != "" {
		say("It has stalled: %s.", cmp.Or(stallWords[stall], stall))
	}
}

var stallWords = map[string]string{
	"abandoned": "its worker has been away for ten minutes",
	"unclaimed": "nobody has picked it up in ten minutes",
	"unseated":  "its worker has lost its speaking seat",
}

// taskLine is a task's id and state, and its worker if that is known.
func taskLine(id uuid.UUID, state, worker string) string {
	if worker != "" {
		state += ", with " + worker
	}
	return strings.TrimSpace(idText(id) + " " + state)
}
