package message

import (
	"context"

	"github.com/google/uuid"

	"parley/internal/auth/caller"
	"parley/internal/db"
	"parley/internal/refusal"
)

const maxMarked = 100

// Mark marks or moves the caller's own copies of messages, or of whole threads, and returns the
// ids that changed. "as" is read, unread, claimed, muted, inbox, archive or trash; or pinned
// or unpinned, which are for the whole project.
func Mark(ctx context.Context, me *caller.Caller, ids []uuid.UUID, as string, session int32) (changed []uuid.UUID, err error) {
	if len(ids) == 0 {
		return nil, refusal.New(refusal.Invalid, "No message or thread is named in ids.")
	}
	if len(ids) > maxMarked {
		return nil, refusal.New(refusal.TooLarge, "At most %d ids can be marked at once.", maxMarked).Then("Mark them in batches, or name their thread.")
	}
	err = me.DB.Call(ctx, &changed, "mark($1, $2, $3)", ids, as, db.Null(session))
	return changed, err
}

// Shelve files a conversation in the owner's app: inbox, archive or trash.
func Shelve(ctx context.Context, me *caller.Caller, thread uuid.UUID, shelf string) error {
	return me.DB.Call(ctx, nil, "shelve($1, $2)", thread, shelf)
}

// EmptyTrash removes the conversations in a person's trash from their account, a little at a time.
func EmptyTrash(ctx context.Context, me *caller.Caller) (err error) {
	for more := true; more && err == nil; {
		err = me.DB.Call(ctx, &more, "empty_trash()")
	}
	return err
}
