package message

import (
	"context"

	"github.com/google/uuid"

	"parley/internal/auth/caller"
	"parley/internal/refusal"
)

const maxSeen = 500

func checkSeen(messages []uuid.UUID) error {
	if len(messages) > maxSeen {
		return refusal.New(refusal.TooLarge, "At most %d messages can be marked at once.", maxSeen)
	}
	return nil
}

// See notes that a person has been shown these messages in their thread.
func See(ctx context.Context, me *caller.Caller, messages ...uuid.UUID) error {
	if err := checkSeen(messages); err != nil {
		return err
	}
	return me.DB.Call(ctx, nil, "see($1, true)", messages)
}

// SeeOnCard is See for messages that were shown apart from their thread. What is new before them stays new.
func SeeOnCard(ctx context.Context, me *caller.Caller, messages ...uuid.UUID) error {
	if err := checkSeen(messages); err != nil {
		return err
	}
	return me.DB.Call(ctx, nil, `see($1, NOT EXISTS (
		SELECT FROM messages shown, past_bookmark($2, shown.thread_id) earlier
		WHERE shown.id = ANY ($1) AND earlier.seq < shown.seq AND earlier.id <> ALL ($1)))`, messages, me.Party)
}

// SeeThread marks a thread as read, as far as a Window's End.
func SeeThread(ctx context.Context, me *caller.Caller, thread uuid.UUID, end int64) error {
	return me.DB.Call(ctx, nil, "see_thread($1, $2)", thread, end)
}

// SentWith returns the thread of the message that a person sent with this key, or uuid.Nil.
func SentWith(ctx context.Context, me *caller.Caller, key string) (thread uuid.UUID, err error) {
	draft := Draft{Key: key}
	keyHash, _ := draft.retryHashes(me)
	err = me.DB.Call(ctx, &thread, "thread_sent_with($1)", keyHash)
	return thread, err
}
