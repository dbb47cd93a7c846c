package message

import (
	"context"

	"github.com/google/uuid"

	"parley/internal/auth/caller"
)

// FollowUps is the latest of what was written in a thread after one message, oldest first.
type FollowUps struct {
	Messages []Message
	// More is set if earlier ones were left out.
	More bool
}

const followUpsEach = 3

// A position is the earlier message's place in $4, then the order among those after it.
var selectFollowUps = selectMessages(`
	SELECT later.id, (w.n << 32) + later.seq FROM unnest($4::uuid[]) WITH ORDINALITY w(id, n),
	LATERAL (SELECT thread_id, seq FROM messages WHERE id = w.id OFFSET 0) m,
	LATERAL (SELECT id, seq FROM messages WHERE thread_id = m.thread_id AND seq > m.seq AND state = 'sent' ORDER BY seq DESC LIMIT $5) later`)

// FollowUpsTo returns what has been written since each of these messages, such as "never mind" after a question.
func FollowUpsTo(ctx context.Context, me *caller.Caller, ids []uuid.UUID) (map[uuid.UUID]FollowUps, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	page, err := load(ctx, me, Size{Messages: len(ids) * (followUpsEach + 1)}, selectFollowUps, ids, followUpsEach+1)
	all := map[uuid.UUID]FollowUps{}
	for _, m := range page.Messages {
		id := ids[m.position>>32-1]
		m.Recipients = nil
		f := FollowUps{Messages: append(all[id].Messages, m)}
		if f.More = len(f.Messages) > followUpsEach; f.More {
			f.Messages = f.Messages[1:]
		}
		all[id] = f
	}
	return all, err
}
