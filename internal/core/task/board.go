package task

import (
	"context"
	"slices"
	"strings"

	"github.com/google/uuid"

	"parley/internal/auth/caller"
	"parley/internal/core/message"
	"parley/internal/db"
	"parley/internal/input/cursor"
	"parley/internal/refusal"
)

// Open and Ended stand for several states in a Filter.
const (
	Open  = "open"
	Ended = "ended"
)

var (
	openStates  = []string{Submitted, Working, InputRequired}
	finalStates = []string{Completed, Failed, Rejected, Canceled}
)

const maxCounted = 1000

// Filter selects among the tasks that the caller can see: a project's, or else its own, its agents' and those of all its projects.
type Filter struct {
	Project string
	State   string // a state, Open or Ended
	After   string // a cursor
	Limit   int
}

func statesIn(name string) ([]string, error) {
	switch {
	case name == Open:
		return openStates, nil
	case name == Ended:
		return finalStates, nil
	case slices.Contains(openStates, name) || slices.Contains(finalStates, name):
		return []string{name}, nil
	}
	return nil, refusal.New(refusal.Invalid, "A task's state is one of %s.", strings.Join(slices.Concat(openStates, finalStates), ", ")).
		Then("Use one of those, or open for all that have not ended.")
}

// Each party and each project gives its latest tasks from an index.
func latestBy(column, ids string) string {
	return `SELECT k.* FROM unnest(` + ids + `) source, LATERAL (
		SELECT id, changed_at FROM tasks WHERE ` + column + ` = source AND is_open = $2 AND changed_at <= $4
		AND (state = ANY ($3) AND (changed_at, id) < ($4, $5)) IS TRUE ORDER BY changed_at DESC, id DESC LIMIT $6) k`
}

var selectFiltered = `
	WITH listed AS MATERIALIZED (` +
	latestBy("project_id", `CASE WHEN $1::bigint = 0 THEN my_projects() ELSE ARRAY[$1] END`) + ` UNION ` +
	latestBy("requester_id", `CASE WHEN $1 = 0 THEN my_parties() END`) + ` UNION ` +
	latestBy("worker_id", `CASE WHEN $1 = 0 THEN my_parties() END`) + ` ORDER BY changed_at DESC, id DESC LIMIT $6)
	SELECT ` + columns + ` FROM tasks WHERE id = ANY (ARRAY(SELECT id FROM listed)) ORDER BY changed_at DESC, id DESC`

// Cursor continues a list after this task.
func (t Task) Cursor() string { return cursor.Moment(t.ChangedAt, t.ID) }

// Select returns a page of tasks, latest change first, and whether there are more.
func Select(ctx context.Context, me *caller.Caller, f Filter) (tasks []Task, more bool, err error) {
	states, err := statesIn(f.State)
	if err != nil {
		return nil, false, err
	}
	beforeTime, beforeID, err := cursor.ParseMoment(f.After)
	if err != nil {
		return nil, false, err
	}
	var projectID int64
	if f.Project != "" {
		if projectID, err = message.ProjectID(ctx, me, f.Project); err != nil {
			return nil, false, err
		}
	}
	tasks, err = db.Rows[Task](ctx, me.DB, selectFiltered, projectID, slices.Contains(openStates, states[0]), states, beforeTime, beforeID, f.Limit+1)
	return tasks[:min(len(tasks), f.Limit)], len(tasks) > f.Limit, err
}

// CountInProjects says how many open tasks each of the caller's projects has, leaving out those with none.
func CountInProjects(ctx context.Context, me *caller.Caller) (map[string]int, error) {
	return db.Value[map[string]int](ctx, me.DB, `
		SELECT coalesce(jsonb_object_agg((SELECT name FROM projects WHERE id = project), open), '{}') FROM (
			SELECT project, open FROM unnest(my_projects()) project,
			LATERAL (SELECT count(*) AS open FROM (SELECT FROM tasks WHERE project_id = project AND is_open LIMIT $1) listed) counted
			WHERE open > 0 LIMIT 50) busy`, maxCounted)
}

// Entry is a task with what a list shows of its messages.
type Entry struct {
	Task
	Opening message.Message
	// Said is the message of its last step, if that had one.
	Said *message.Message
}

// Describe opens the first and last message of each task.
func Describe(ctx context.Context, me *caller.Caller, tasks []Task) ([]Entry, error) {
	if len(tasks) == 0 {
		return nil, nil
	}
	ids, steps := make([]uuid.UUID, len(tasks)), make([]int32, len(tasks))
	for i, t := range tasks {
		ids[i], steps[i] = t.ID, t.LastStep
	}
	said, err := db.Value[[]uuid.UUID](ctx, me.DB, `
		SELECT ARRAY(SELECT s.message_id FROM unnest($1::uuid[], $2::integer[]) last(id, step),
		             LATERAL (SELECT message_id FROM task_steps WHERE task_id = last.id AND number = last.step OFFSET 0) s WHERE s.message_id IS NOT NULL)`, ids, steps)
	if err != nil {
		return nil, err
	}
	messages, err := message.GetAll(ctx, me, append(ids, said...))
	entries := make([]Entry, len(tasks))
	for i, t := range tasks {
		entries[i].Task = t
		for j, m := range messages {
			if m.ID == t.ID {
				entries[i].Opening = m
			} else if m.Task == t.ID {
				entries[i].Said = &messages[j]
			}
		}
	}
	return entries, err
}
