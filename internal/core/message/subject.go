package message

import (
	"context"

	"github.com/google/uuid"

	"parley/internal/auth/caller"
)

// threadSubjects gives each thread its one subject, which is that of its opening message. A message
// of the thread carries it already, unless that message has a subject of its own. samples holds one
// message of each thread, under the id of its opening message.
func threadSubjects(ctx context.Context, me *caller.Caller, samples map[uuid.UUID]Message) (map[uuid.UUID]string, error) {
	subjects := map[uuid.UUID]string{}
	var unknown []uuid.UUID
	for opening, m := range samples {
		if m.ID == opening || m.OwnSubject() == "" {
			subjects[m.Thread] = m.Subject
		} else {
			unknown = append(unknown, opening)
		}
	}
	openings, err := GetAll(ctx, me, unknown)
	for _, m := range openings {
		subjects[m.Thread] = m.Subject
	}
	return subjects, err
}
