package message

import (
	"context"
	"math"
	"slices"

	"github.com/google/uuid"

	"parley/internal/auth/caller"
	"parley/internal/db"
	"parley/internal/refusal"
)

// Thread is a conversation, apart from its messages.
type Thread struct {
	ID      uuid.UUID
	Opening uuid.UUID
	Project string
	// Parties is whom a reply goes to, in a direct thread.
	Parties []string
	// Paused is set if all agents are stopped here, or the calling one. For a person, if any is.
	Paused bool
	// Task is its latest open task, or else its latest, if the caller can see one.
	Task *ThreadTask
}

const threadColumns = `t.id, t.opening_id, coalesce((SELECT name FROM projects WHERE id = t.project_id), ''), t.addresses,
	t.paused OR CASE WHEN $1::bigint = $2::bigint THEN t.stopped_agents <> '{}' ELSE $1 = ANY (t.stopped_agents) END, ` + threadTask

// GetThread describes a thread that the caller is in.
func GetThread(ctx context.Context, me *caller.Caller, id uuid.UUID) (Thread, error) {
	return db.One[Thread](ctx, me.DB, "thread", `SELECT `+threadColumns+` FROM threads t WHERE t.id = $3`, me.Party, me.Account, id)
}

// ThreadQuery selects part of a thread: what follows After, what precedes Before, or else the end.
type ThreadQuery struct {
	Thread        uuid.UUID
	Before, After uuid.UUID
	Size          Size
	// WithOpening spends one place of the last page on the message that started the thread.
	WithOpening bool
}

// ThreadPage is part of a thread, oldest first.
type ThreadPage struct {
	Thread   Thread
	Messages []Message
	// More is set if there are further messages in the direction that was read.
	More bool
	// Earlier is the Before that continues backwards, when More is set and After was not.
	Earlier uuid.UUID
}

// notInMyTrash holds unless the reader is an agent that has trashed message m.
const notInMyTrash = `($1::bigint = $2::bigint OR
	(SELECT bool_and(folder = 'trash') FROM copies WHERE message_id = m.id AND party_id = $1) IS NOT TRUE)`

// selectThread pages in one direction from place $5. A message that an agent was shown late
// stands at its late place, and its own held one stays where it was, so that paging forwards misses nothing.
func selectThread(comparison, order, sign string) selection {
	return selectMessages(`
		WITH late AS MATERIALIZED (
			SELECT message_id AS id, late_seq AS seq FROM copies WHERE party_id = $1 AND thread_id = $4 AND late_seq IS NOT NULL)
		SELECT id, ` + sign + `seq FROM (
			(SELECT id, seq FROM messages m WHERE thread_id = $4 AND seq ` + comparison + ` $5
			 AND id NOT IN (SELECT id FROM late) AND ` + notInMyTrash + ` ORDER BY seq ` + order + ` LIMIT $6)
			UNION ALL SELECT id, seq FROM late m WHERE seq ` + comparison + ` $5 AND ` + notInMyTrash + `) placed
		ORDER BY seq ` + order + ` LIMIT $6`)
}

var (
	selectThreadForwards  = selectThread(">", "ASC", "")
	selectThreadBackwards = selectThread("<", "DESC", "-")
	selectUntrashed       = selectMessages(`SELECT id, 0::bigint FROM (SELECT $4::uuid) m(id) WHERE ` + notInMyTrash)
)

// ReadThread returns the messages of a thread that the caller may read.
func ReadThread(ctx context.Context, me *caller.Caller, q ThreadQuery) (ThreadPage, error) {
	if q.Before != uuid.Nil && q.After != uuid.Nil {
		return ThreadPage{}, refusal.New(refusal.Invalid, "Give before or after, not both.")
	}
	thread, err := GetThread(ctx, me, q.Thread)
	if err != nil {
		return ThreadPage{}, err
	}
	place, sql := int64(math.MaxInt64), selectThreadBackwards
	if q.After != uuid.Nil {
		sql = selectThreadForwards
		place, err = placeOf(ctx, me, q.Thread, q.After)
	} else if q.Before != uuid.Nil {
		place, err = placeOf(ctx, me, q.Thread, q.Before)
	}
	if err != nil {
		return ThreadPage{}, err
	}
	page, err := load(ctx, me, q.Size, sql, q.Thread, place, q.Size.Messages+1)
	result := ThreadPage{Thread: thread, Messages: page.Messages, More: page.More}
	if err != nil || q.After != uuid.Nil {
		return result, err
	}

	var opening []Message
	if page.More && q.WithOpening && q.Before == uuid.Nil && !slices.ContainsFunc(page.Messages, func(m Message) bool { return m.ID == thread.Opening }) {
		if opening, result.Messages, err = makeRoomForOpening(ctx, me, thread, q.Size, page.Messages); err != nil {
			return result, err
		}
	}
	slices.Reverse(result.Messages)
	if page.More {
		result.Earlier = result.Messages[0].ID
	}
	result.Messages = append(opening, result.Messages...)
	return result, nil
}

// makeRoomForOpening drops the oldest of latest (which is newest first) until the opening message
// fits. The newest message always stays, even if the opening then cannot.
func makeRoomForOpening(ctx context.Context, me *caller.Caller, thread Thread, size Size, latest []Message) (opening, kept []Message, err error) {
	first, err := load(ctx, me, size, selectUntrashed, thread.Opening)
	if err != nil || len(first.Messages) == 0 {
		return nil, latest, err
	}
	fitted, _ := size.fit(append(first.Messages, latest...))
	if len(fitted) < 2 {
		return nil, latest, nil
	}
	return fitted[:1:1], fitted[1:], nil
}

func placeOf(ctx context.Context, me *caller.Caller, thread, id uuid.UUID) (int64, error) {
	row, err := db.One[struct{ Place int64 }](ctx, me.DB, "message in this thread", `
		SELECT coalesce((SELECT max(late_seq) FROM copies WHERE message_id = m.id AND party_id = $1), m.seq)
		FROM messages m WHERE m.id = $2 AND (m.thread_id = $3) IS TRUE`, me.Party, id, thread)
	return row.Place, err
}
