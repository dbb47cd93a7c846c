package message

import (
	"context"

	"github.com/google/uuid"

	"parley/internal/auth/caller"
)

// threadHeadings gives each thread a message with its one subject, which is that of its opening message. A message
// of the thread carries it already, unless that message has a subject of its own. samples holds one
// message of each thread, under the id of its opening message.
// A project's thread that has no subject goes by its first words, so it gets the opening itself.
func threadHeadings(ctx context.Context, me *caller.Caller, samples map[uuid.UUID]Message) (map[uuid.UUID]Message, error) {
	headings := map[uuid.UUID]Message{}
	var unknown []uuid.UUID
	for opening, m := range samples {
		if m.ID == opening || m.OwnSubject() == "" && (m.Subject != "" || m.Project == "") {
			headings[m.Thread] = m
		} else {
			unknown = append(unknown, opening)
		}
	}
	openings, err := GetAll(ctx, me, unknown)
	for _, m := range openings {
		headings[m.Thread] = m
	}
	return headings, err
}
