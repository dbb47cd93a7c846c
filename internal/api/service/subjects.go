package service

import (
	"cmp"
	"context"
	"slices"

	"github.com/google/uuid"

	"parley/internal/api"
	"parley/internal/core/message"
)

const subjectBytes = 100

// subjectsOf says what each id in a session's unfinished business is about. A message with no subject gives its first words.
func (c *Call) subjectsOf(ctx context.Context, standing message.Standing, tasks []api.Task) (map[string]string, error) {
	ids := slices.Concat(standing.Unanswered, standing.Claimed, standing.Held)
	for _, task := range tasks {
		ids = append(ids, task.ID)
	}
	messages, err := message.GetAll(ctx, c.Me, ids)
	subjects := map[string]string{}
	note := func(id uuid.UUID, m message.Message) {
		subjects[id.String()] = leading(cmp.Or(m.Subject, m.Body), subjectBytes)
	}
	for _, m := range messages {
		if slices.Contains(standing.Unanswered, m.ID) {
			note(m.Thread, m)
		}
		if slices.Contains(ids[len(standing.Unanswered):], m.ID) {
			note(m.ID, m)
		}
	}
	return subjects, err
}
