package message

import (
	"context"
	"slices"

	"github.com/google/uuid"

	"parley/internal/auth/caller"
	"parley/internal/db"
)

func keyField(id uuid.UUID) string { return "retry key " + id.String() }

// sealedKey is what a task keeps of the retry key, which is an A2A caller's name for its message.
// Nobody reviews or screens it, so it is sealed for the author's account alone.
func (d *Draft) sealedKey(me *caller.Caller, id uuid.UUID) []byte {
	if d.Key == "" || d.TaskState == "" && d.Task == uuid.Nil {
		return nil
	}
	return me.SealText(me.Party, keyField(id), d.Key)
}

// OwnKey opens the retry key that a task kept for m. It is empty unless the caller wrote m with one.
func (m Message) OwnKey(me *caller.Caller, sealed []byte) (string, error) {
	if m.Label.Author != me.Address {
		return "", nil
	}
	return me.OpenText(me.Party, keyField(m.ID), sealed)
}

// noteTaskStates takes a query of its own, so that a page with no task pays nothing for it.
func noteTaskStates(ctx context.Context, me *caller.Caller, messages []Message) error {
	var ids []uuid.UUID
	for i := range messages {
		if messages[i].Task != uuid.Nil {
			ids = append(ids, messages[i].Task)
		}
	}
	if ids == nil {
		return nil
	}
	// It has a task's own state by its id, and by each message's what that would do or has done to it.
	states, err := db.Value[map[uuid.UUID]struct {
		State, Worker string
		Step          int32
		Ends          bool
	}](ctx, me.DB, `
		WITH listed AS MATERIALIZED (SELECT id, state, last_step, is_open, CASE WHEN project_id IS NOT NULL THEN worker END AS worker FROM tasks WHERE id = ANY ($1))
		SELECT coalesce(jsonb_object_agg(id, note), '{}') FROM (
			SELECT id, jsonb_build_object('state', state, 'step', last_step, 'worker', worker) FROM listed
			UNION ALL SELECT message_id, jsonb_build_object('state', state, 'worker', address_of(worker_id)) FROM task_steps
			WHERE task_id = ANY ($1) AND number IS NULL AND state IS NOT NULL
			UNION ALL SELECT s.message_id, '{"ends": true}' FROM listed k,
			LATERAL (SELECT message_id FROM task_steps WHERE task_id = k.id AND number > 0 AND state = k.state ORDER BY number LIMIT 1) s
			WHERE NOT k.is_open AND s.message_id IS NOT NULL) notes(id, note)`, ids)
	for i := range messages {
		m := &messages[i]
		m.TaskState, m.TaskWorker = states[m.Task].State, states[m.Task].Worker
		if m.TaskState == "" {
			m.Task = uuid.Nil
		} else if m.ID != m.Task {
			m.TaskMove, m.TaskMoveWorker, m.EndsTask = states[m.ID].State, states[m.ID].Worker, states[m.ID].Ends
		} else {
			m.TaskStep = states[m.ID].Step
		}
	}
	return err
}

// ThreadTask is a task as a list of threads shows it.
type ThreadTask struct {
	ID            uuid.UUID
	State, Worker string
}

// threadTask is the ThreadTask of thread t.
const threadTask = `(SELECT jsonb_build_object('id', id, 'state', state, 'worker', worker) FROM tasks
	WHERE thread_id = t.id ORDER BY is_open DESC, id DESC LIMIT 1)`

// SummariesAt describes, for an agent, the thread of each of these messages, with that message in place of its latest.
func SummariesAt(ctx context.Context, me *caller.Caller, ids []uuid.UUID) (map[uuid.UUID]Summary, error) {
	messages, err := GetAll(ctx, me, ids)
	if err != nil || len(messages) == 0 {
		return nil, err
	}
	rows, err := db.Rows[struct {
		Thread
		Message uuid.UUID
		Unread  int
	}](ctx, me.DB, `
		SELECT `+threadColumns+`, wanted,
		       (SELECT count(*) FROM (SELECT FROM copies WHERE party_id = $1 AND thread_id = t.id AND unread LIMIT $4) counted)
		FROM unnest($3::uuid[]) wanted,
		LATERAL (SELECT id, opening_id, project_id, addresses, paused, stopped_agents FROM threads
		         WHERE id = (SELECT thread_id FROM messages WHERE id = wanted) OFFSET 0) t`, me.Party, me.Account, ids, MaxThreadUnread)
	summaries := make(map[uuid.UUID]Summary, len(rows))
	for _, row := range rows {
		if at := slices.IndexFunc(messages, func(m Message) bool { return m.ID == row.Message }); at >= 0 {
			summaries[row.Message] = Summary{Thread: row.Thread, Unread: row.Unread, Last: messages[at]}
		}
	}
	return summaries, err
}
