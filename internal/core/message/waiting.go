package message

import (
	"context"

	"github.com/google/uuid"

	"parley/internal/auth/caller"
)

// precedingEach is how many earlier messages explain one that waits, beside the one that it answers.
const precedingEach = 2

var (
	selectHeld = selectMessages(`
		SELECT message_id, row_number() OVER (ORDER BY message_id)
		FROM (SELECT message_id FROM review_queue WHERE account_id = $2 ORDER BY message_id LIMIT $4) oldest`)
	// Each of the account's parties gives its oldest from an index, however many wait.
	selectRequests = selectMessages(`
		SELECT c.message_id, min(c.position) FROM parties p,
		LATERAL (SELECT message_id, position FROM copies WHERE party_id = p.id AND folder = 'requests' AND NOT unread
		         ORDER BY position LIMIT $4) c
		WHERE p.account_id = $2 GROUP BY c.message_id ORDER BY 2, 1 LIMIT $4`)
	// A position is the waiting message's place in $4, then the order among those before it.
	selectPreceding = selectMessages(`
		SELECT earlier.id, (w.n << 32) + earlier.seq FROM unnest($4::uuid[]) WITH ORDINALITY w(id, n),
		LATERAL (SELECT thread_id, seq, reply_to FROM messages WHERE id = w.id OFFSET 0) m,
		LATERAL ((SELECT id, seq FROM messages WHERE thread_id = m.thread_id AND seq < m.seq AND state = 'sent' ORDER BY seq DESC LIMIT $5)
		         UNION SELECT id, seq FROM messages WHERE id = m.reply_to) earlier`)
)

// Held returns the oldest of the messages that wait for the caller's review.
func Held(ctx context.Context, me *caller.Caller, size Size) (Page, error) {
	return load(ctx, me, size, selectHeld, size.Messages+1)
}

// Requests returns the oldest of the messages that wait for the caller to accept them.
func Requests(ctx context.Context, me *caller.Caller, size Size) (Page, error) {
	return load(ctx, me, size, selectRequests, size.Messages+1)
}

// Preceding returns, for each of messages, the one that it answers and the few delivered just before it.
func Preceding(ctx context.Context, me *caller.Caller, messages []Message) (map[uuid.UUID][]Message, error) {
	if len(messages) == 0 {
		return nil, nil
	}
	ids := make([]uuid.UUID, len(messages))
	for i, m := range messages {
		ids[i] = m.ID
	}
	page, err := load(ctx, me, Size{Messages: len(ids) * (precedingEach + 1)}, selectPreceding, ids, precedingEach)
	preceding := map[uuid.UUID][]Message{}
	for _, m := range page.Messages {
		if id := ids[m.position>>32-1]; len(m.WaitingFor) == 0 {
			preceding[id] = append(preceding[id], m)
		}
	}
	return preceding, err
}
