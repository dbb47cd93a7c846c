package message

import (
	"context"
	"slices"
	"time"

	"github.com/google/uuid"

	"parley/internal/auth/caller"
	"parley/internal/input/cursor"
	"parley/internal/refusal"
)

const longestTurnWait = 100 * time.Millisecond

// InboxQuery selects from one of the caller's folders.
type InboxQuery struct {
	Folder  string // inbox (its unread messages), archive, trash or sent
	Thread  uuid.UUID
	After   string // a cursor
	Session int32
	Size    Size
	// Wait is how long to wait for a message if there is none.
	Wait time.Duration
}

// listedOnce leaves out sent copy c if the same message also came back to its author, as the outcome
// of a review does, and both are filed together.
const listedOnce = `NOT (c.outgoing AND c.folder <> 'sent' AND EXISTS (
	SELECT FROM copies WHERE message_id = c.message_id AND (party_id = $1 AND NOT outgoing AND folder = $4) IS TRUE OFFSET 0))`

// Unread mail that waits for one session is hidden from its siblings.
var (
	selectUnread = selectWaking(`
		SELECT message_id, position, wake_reason(wake, wake_except, $6) FROM copies
		WHERE party_id = $1 AND folder = $4 AND unread = ($4 = 'inbox') AND position > $5
		  AND (session IS NULL OR session = $6)
		ORDER BY position LIMIT $7`)
	selectFolder = selectMessages(`
		SELECT message_id, position FROM copies c
		WHERE party_id = $1 AND folder = $4 AND NOT unread AND position > $5 AND $6::integer IS NOT NULL AND ` + listedOnce + `
		ORDER BY position LIMIT $7`)
	selectUnreadInThread = selectWaking(`
		SELECT message_id, position, wake_reason(wake, wake_except, $6) FROM copies
		WHERE party_id = $1 AND thread_id = $8 AND unread AND (folder = $4) IS TRUE AND position > $5
		  AND (session IS NULL OR session = $6)
		ORDER BY position LIMIT $7`)
	selectFolderInThread = selectMessages(`
		SELECT c.message_id, c.position FROM messages m,
		LATERAL (SELECT * FROM copies WHERE message_id = m.id OFFSET 0) c
		WHERE m.thread_id = $8 AND c.party_id = $1 AND c.folder = $4 AND c.position > $5 AND $6::integer IS NOT NULL AND ` + listedOnce + `
		ORDER BY c.position LIMIT $7`)
)

// Inbox lists a folder, oldest first. Reading consumes nothing.
func (r *Relay) Inbox(ctx context.Context, me *caller.Caller, q InboxQuery) (page Page, err error) {
	switch q.Folder {
	case "inbox", "archive", "trash", "sent":
	case "requests":
		return Page{}, refusal.New(refusal.Invalid, "Requests are for the owner alone.").Then("A message reaches your inbox once %s accepts it.", me.Owner())
	default:
		return Page{}, refusal.New(refusal.Invalid, "The folder must be inbox, archive, trash or sent.")
	}
	if q.Wait <= 0 {
		return readFolder(ctx, me, q)
	}

	watch := r.hub.Watch(me.Party)
	defer watch.Close()
	page, err = r.readInTurn(ctx, me, q)
	if err != nil || len(page.Messages) > 0 {
		return page, err
	}
	done, err := me.Waiting()
	if err != nil {
		return Page{}, err
	}
	defer done()
	timeUp := time.After(q.Wait)
	for {
		last := true // which also finds mail whose wake-up was lost
		select {
		case <-watch.C:
			last = false
		case <-timeUp:
		case <-r.hub.Draining():
		case <-ctx.Done():
			return Page{}, ctx.Err()
		}
		page, err = r.readInTurn(ctx, me, q)
		// A message that needs no reply wakes nobody. It is returned with the next that does, or at the end.
		wakes := page.More || slices.ContainsFunc(page.Messages, func(m Message) bool { return m.Wake != "" })
		if err != nil || wakes || last {
			return page, err
		}
	}
}

// readInTurn keeps waiters from crowding out senders. On a busy node they queue, and each then
// finds several messages for the price of one query; on a quiet one nobody queues.
func (r *Relay) readInTurn(ctx context.Context, me *caller.Caller, q InboxQuery) (Page, error) {
	select {
	case r.turns <- struct{}{}:
		if me.DB.Ahead() > 0 { // it would keep the turn from others while it waited for its own account
			<-r.turns
		} else {
			defer func() { <-r.turns }()
		}
	case <-time.After(longestTurnWait): // a slow read must not hold up everyone's mail
	}
	return readFolder(ctx, me, q)
}

func readFolder(ctx context.Context, me *caller.Caller, q InboxQuery) (Page, error) {
	after, err := cursor.ParsePosition(q.After)
	if err != nil {
		return Page{}, err
	}
	sql, inThread := selectFolder, selectFolderInThread
	if q.Folder == "inbox" {
		sql, inThread = selectUnread, selectUnreadInThread
	}
	args := []any{q.Folder, after, q.Session, q.Size.Messages + 1}
	if q.Thread != uuid.Nil {
		sql, args = inThread, append(args, q.Thread)
	}
	page, err := loadAfter(ctx, me, "release_lapsed()", q.Size, sql, args...)
	if err != nil {
		return page, err
	}
	if len(page.Messages) > 0 {
		after = page.Messages[len(page.Messages)-1].position
	} else if q.Thread != uuid.Nil {
		_, err = GetThread(ctx, me, q.Thread)
	}
	page.Cursor = cursor.Position(after)
	return page, err
}
