package service

import (
	"context"
	"strings"
	"time"

	"github.com/google/uuid"

	"parley/internal/api"
	"parley/internal/core/message"
	"parley/internal/core/task"
)

// listTasks is list_threads with a task_state. Each entry is one task, and shows the message that
// opened it, which says what the work is.
func (c *Call) listTasks(ctx context.Context, args api.ListThreadsArgs) (api.ThreadList, error) {
	state := stateSpellings.Replace(strings.ToLower(args.TaskState))
	tasks, more, err := task.Select(ctx, c.Me, task.Filter{Project: args.Project, State: state, After: args.After, Limit: args.Limit})
	if err != nil {
		return api.ThreadList{}, err
	}
	ids := make([]uuid.UUID, len(tasks))
	for i, t := range tasks {
		ids[i] = t.ID
	}
	summaries, err := message.SummariesAt(ctx, c.Me, ids)
	list, left := api.ThreadList{Cursor: args.After, More: more}, budget(listBytes)
	for _, t := range tasks {
		if summary, ok := summaries[t.ID]; ok {
			thread := threadOf(summary)
			thread.Task, thread.TaskState, thread.Worker, thread.Stalled = t.ID, t.State, t.Worker, t.Stalled
			thread.ActiveAt = t.ChangedAt.UTC().Truncate(time.Second)
			if summary.Last.OwnSubject() != "" { // a new session lists every open task, so each says it once
				thread.Untrusted.Preview = ""
			}
			if _, isFull := within(&left, []api.Thread{thread}); isFull {
				list.More = true
				break
			}
			list.Threads = append(list.Threads, thread)
		}
		list.Cursor = t.Cursor()
	}
	return list, err
}
