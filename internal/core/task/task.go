// Package task follows work that one party has asked of an agent, or of a project's agents.
//
// A task opens with a message and has that message's id. Whatever is said in it is a message too,
// so the task itself holds only its parties and its states. The database decides every change.
package task

import (
	"context"
	"strings"

	"github.com/google/uuid"

	"parley/internal/api"
	"parley/internal/auth/caller"
	"parley/internal/core/message"
	"parley/internal/db"
	"parley/internal/input/address"
	"parley/internal/refusal"
)

// The states of a task, as A2A names them. The last four end it.
const (
	Submitted     = message.Submitted
	Working       = "working"
	InputRequired = "input-required"
	Completed     = "completed"
	Failed        = "failed"
	Rejected      = "rejected"
	Canceled      = "canceled"
)

// Task is a task as it stands now.
type Task struct {
	api.Task
	IsOpen    bool
	LastStep  int32
	SealedKey []byte // the opening message's
	ProjectID int64
}

const columns = `id, thread_id, coalesce(CASE WHEN project_id IS NOT NULL THEN (SELECT name FROM projects p WHERE p.id = project_id) END, ''),
	state, requester, coalesce(worker, ''), coalesce(session, 0), changed_at, coalesce(CASE WHEN is_open THEN task_stall(id) END, ''),
	is_open, last_step, sealed_key, coalesce(project_id, 0)`

// Get returns a task that the caller is in.
func Get(ctx context.Context, me *caller.Caller, id uuid.UUID) (Task, error) {
	return db.One[Task](ctx, me.DB, "task", `SELECT `+columns+` FROM tasks WHERE id = $1`, id)
}

// Change moves a task to State, or with no State only adds a message to it. The draft needs no
// destination, and may be empty. With Submitted, its Worker is the agent to give the task to.
type Change struct {
	State string
	message.Draft
}

// Update makes a change to t. A change with a message returns its receipt, and takes effect only
// when that message reaches the other party.
func Update(ctx context.Context, relay *message.Relay, me *caller.Caller, t Task, c Change) (*message.Receipt, error) {
	var err error
	if c.Worker, err = workerAt(c.Worker); err != nil {
		return nil, err
	} else if c.Worker != "" && c.State != Submitted {
		return nil, refusal.New(refusal.Invalid, `"worker" goes only with the state submitted.`).Then("Use submitted to reassign the task, or leave worker out.")
	}
	if c.State != "" && strings.TrimSpace(c.Body) == "" && len(c.Uploads) == 0 {
		if c.State == Submitted {
			return nil, Reassign(ctx, me, t.ID, c.Worker)
		}
		return nil, me.DB.Call(ctx, nil, "move_task($1, $2, $3)", t.ID, c.State, db.Null(c.Session))
	}
	c.Task, c.TaskState, c.Thread = t.ID, c.State, t.Thread
	if c.State != "" && c.State != Canceled && c.State != Submitted {
		c.ReplyTo = t.ID // so that the worker's message goes to the session that asked
	}
	receipt, err := relay.Send(ctx, me, c.Draft)
	return &receipt, err
}

// Cancel ends a task, for its requester, or the owner of either party or of its project.
func Cancel(ctx context.Context, me *caller.Caller, id uuid.UUID) error {
	return me.DB.Call(ctx, nil, "move_task($1, $2, NULL)", id, Canceled)
}

// Release takes a working task from its session, for the worker's owner.
func Release(ctx context.Context, me *caller.Caller, id uuid.UUID) error {
	return me.DB.Call(ctx, nil, "release_task($1)", id)
}

// Reassign gives a project's task to another agent, or with no worker to every speaking seat.
func Reassign(ctx context.Context, me *caller.Caller, id uuid.UUID, worker string) error {
	worker, err := workerAt(worker)
	if err != nil {
		return err
	}
	return me.DB.Call(ctx, nil, "reassign_task($1, $2)", id, db.Null(worker))
}

// workerAt reads a worker's address as typed. Nothing stands for none.
func workerAt(typed string) (string, error) {
	if strings.TrimSpace(typed) == "" {
		return "", nil
	}
	worker, err := address.Parse(typed)
	if err == nil && worker.Session != "" {
		err = refusal.New(refusal.Invalid, "A task is given to an agent, and not to one of its sessions.").Then("Name %s.", worker)
	}
	return worker.String(), err
}
