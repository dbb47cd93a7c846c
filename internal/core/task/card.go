package task

import (
	"context"

	"github.com/google/uuid"

	"parley/internal/auth/caller"
	"parley/internal/core/message"
	"parley/internal/db"
)

const suggestedSpeakers = 50

// Card is a task with what the person who reads its thread may do about it.
type Card struct {
	Task
	// IsManaged is set if the task is open, and they may cancel or reassign it.
	IsManaged bool
	// Speakers are some of the agents that it could then be given to.
	Speakers []string
}

// OpenedBy returns the tasks that some of these messages opened, by id.
func OpenedBy(ctx context.Context, me *caller.Caller, messages []message.Message) (map[uuid.UUID]Card, error) {
	var ids []uuid.UUID
	for _, m := range messages {
		if m.Task == m.ID {
			ids = append(ids, m.ID)
		}
	}
	if ids == nil {
		return nil, nil
	}
	cards, err := db.Rows[Card](ctx, me.DB, `
		SELECT `+columns+`, is_open AND manages_task(id),
		       ARRAY(SELECT address_of(agent_id) FROM (
		         SELECT agent_id FROM seats s WHERE s.project_id = tasks.project_id AND role = 'speak' AND is_open LIMIT $2) speakers ORDER BY 1)
		FROM tasks WHERE id = ANY ($1)`, ids, suggestedSpeakers)
	byID := make(map[uuid.UUID]Card, len(cards))
	for _, card := range cards {
		byID[card.ID] = card
	}
	return byID, err
}
