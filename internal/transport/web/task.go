package web

import (
	"context"

	"github.com/google/uuid"

	"parley/internal/auth/caller"
	"parley/internal/core/task"
)

var taskRoutes = []route{
	{pattern: "GET /tasks", handle: showTasks},
	{pattern: "GET /projects/{owner}/{handle}/tasks", handle: showProjectTasks},
	{pattern: "POST /tasks/{id}/reassign", handle: reassignTask},
	{pattern: "POST /tasks/{id}/cancel", handle: changeTask(task.Cancel)},
	{pattern: "POST /tasks/{id}/release", handle: changeTask(task.Release)},
}

func changeTask(change func(context.Context, *caller.Caller, uuid.UUID) error) func(*visit) error {
	return func(v *visit) error {
		id, err := v.idOf("task")
		if err != nil {
			return err
		}
		return v.changed(change(v.ctx, v.me, id))
	}
}

func reassignTask(v *visit) error {
	id, err := v.idOf("task")
	if err != nil {
		return err
	}
	return v.changed(task.Reassign(v.ctx, v.me, id, v.field("worker")))
}
