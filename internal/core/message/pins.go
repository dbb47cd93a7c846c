package message

import (
	"context"

	"github.com/google/uuid"

	"parley/internal/auth/caller"
	"parley/internal/db"
)

// selectPins gives the ids of the pinned posts in all the caller's projects.
const selectPins = `
	SELECT p.message_id FROM unnest(my_projects()) project, LATERAL (SELECT message_id FROM pins WHERE project_id = project OFFSET 0) p`

// CountPins says how many pins each of the caller's projects has, and leaves out those with none.
func CountPins(ctx context.Context, me *caller.Caller) (map[string]int, error) {
	return db.Value[map[string]int](ctx, me.DB, `
		SELECT json_object_agg((SELECT name FROM projects WHERE id = project), pinned)
		FROM unnest(my_projects()) project,
		LATERAL (SELECT count(*) AS pinned FROM (SELECT message_id FROM pins WHERE project_id = project OFFSET 0) m(id) WHERE `+notInMyTrash+`) counted
		WHERE pinned > 0`, me.Party, me.Account)
}

// Pins is the latest of a project's pinned posts, newest first, and how many it has in all.
type Pins struct {
	Latest []Message
	Count  int
}

// PinsOf opens at most limit of a project's pins.
func PinsOf(ctx context.Context, me *caller.Caller, project int64, limit int) (pins Pins, err error) {
	ids, err := db.Value[[]uuid.UUID](ctx, me.DB, `SELECT ARRAY(SELECT message_id FROM pins WHERE project_id = $1 ORDER BY message_id DESC)`, project)
	if err != nil {
		return pins, err
	}
	pins.Count = len(ids)
	pins.Latest, err = GetAll(ctx, me, ids[:min(len(ids), limit)])
	return pins, err
}

// PinnedAmong says which of some messages are pinned.
func PinnedAmong(ctx context.Context, me *caller.Caller, messages []Message) (map[uuid.UUID]bool, error) {
	var posts []uuid.UUID
	for _, m := range messages {
		if m.Project != "" {
			posts = append(posts, m.ID)
		}
	}
	if posts == nil {
		return nil, nil
	}
	return db.Value[map[uuid.UUID]bool](ctx, me.DB, `SELECT json_object_agg(message_id, true) FROM pins WHERE message_id = ANY ($1)`, posts)
}
