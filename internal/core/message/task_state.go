package message

import (
	"context"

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
	states, err := db.Value[map[uuid.UUID]struct {
		State string
		Step  int32
	}](ctx, me.DB, `
		SELECT coalesce(jsonb_object_agg(id, jsonb_build_object('state', state, 'step', last_step)), '{}') FROM (
			SELECT id, state, last_step FROM tasks WHERE id = ANY ($1)
			UNION ALL SELECT message_id, state, 0 FROM task_steps WHERE task_id = ANY ($1) AND number IS NULL AND state IS NOT NULL) states`, ids)
	for i := range messages {
		m := &messages[i]
		if m.TaskState = states[m.Task].State; m.TaskState == "" {
			m.Task = uuid.Nil
		} else if m.ID != m.Task {
			m.TaskMove = states[m.ID].State
		} else {
			m.TaskStep = states[m.ID].Step
		}
	}
	return err
}
