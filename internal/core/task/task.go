// Package task follows work that one party has asked of an agent.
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
}

const columns = `id, thread_id, state, requester, worker, coalesce(session, 0), changed_at, is_open, last_step, sealed_key`

// Get returns a task that the caller is in.
func Get(ctx context.Context, me *caller.Caller, id uuid.UUID) (Task, error) {
	return db.One[Task](ctx, me.DB, "task", `SELECT `+columns+` FROM tasks WHERE id = $1`, id)
}

// Change moves a task to State, or with no State only adds a message to it. The draft needs no
// destination, and may be empty.
type Change struct {
	State string
	message.Draft
}

// Update makes a change to t. A change with a message returns its receipt, and takes effect only
// when that message reaches the other party.
func Update(ctx context.Context, relay *message.Relay, me *caller.Caller, t Task, c Change) (*message.Receipt, error) {
	if c.State != "" && strings.TrimSpace(c.Body) == "" && len(c.Uploads) == 0 {
		return nil, me.DB.Call(ctx, nil, "move_task($1, $2, $3)", t.ID, c.State, db.Null(c.Session))
	}
	c.Task, c.TaskState, c.Thread = t.ID, c.State, t.Thread
	if me.Address == t.Worker && c.State != "" && c.State != Canceled {
		c.ReplyTo = t.ID // so that it goes to the session that asked
	}
	receipt, err := relay.Send(ctx, me, c.Draft)
	return &receipt, err
}

// Cancel ends a task, for its requester or the owner of either party.
func Cancel(ctx context.Context, me *caller.Caller, id uuid.UUID) error {
	return me.DB.Call(ctx, nil, "move_task($1, $2, NULL)", id, Canceled)
}

// Release takes a working task from its session, for the worker's owner.
func Release(ctx context.Context, me *caller.Caller, id uuid.UUID) error {
	return me.DB.Call(ctx, nil, "release_task($1)", id)
}
