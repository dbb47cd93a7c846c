package queue

import (
	"context"
	"time"

	"github.com/google/uuid"

	"parley/internal/auth/caller"
	"parley/internal/core/message"
	"parley/internal/db"
	"parley/internal/refusal"
)

// shown bounds each kind of card, so that a flood of one kind neither slows the page nor buries the others.
var shown = message.Size{Messages: 20, Bytes: 200_000}

// Hold is why a message waits for its author's owner.
type Hold struct {
	ID     uuid.UUID
	Reason string // review, access or credential
	// Ungranted is those of its recipients that no grant covers now.
	Ungranted []string
}

// Waiting is a held message or a request, with what its owner needs in order to decide.
type Waiting struct {
	message.Message
	Hold      Hold
	Preceding []message.Message
}

// Reviews returns the oldest held messages, and whether more wait.
func Reviews(ctx context.Context, me *caller.Caller) ([]Waiting, bool, error) {
	page, err := message.Held(ctx, me, shown)
	if err != nil {
		return nil, false, err
	}
	waiting, err := explain(ctx, me, page.Messages)
	return waiting, page.More, err
}

// Requests returns the oldest requests, and whether more wait.
func Requests(ctx context.Context, me *caller.Caller) ([]Waiting, bool, error) {
	page, err := message.Requests(ctx, me, shown)
	if err != nil {
		return nil, false, err
	}
	waiting, err := explain(ctx, me, page.Messages)
	return waiting, page.More, err
}

func explain(ctx context.Context, me *caller.Caller, messages []message.Message) ([]Waiting, error) {
	holds, err := Holds(ctx, me, messages)
	if err != nil {
		return nil, err
	}
	preceding, err := message.Preceding(ctx, me, messages)
	waiting := make([]Waiting, len(messages))
	for i, m := range messages {
		waiting[i] = Waiting{Message: m, Hold: holds[m.ID], Preceding: preceding[m.ID]}
	}
	return waiting, err
}

// Holds explains those of messages that are held.
func Holds(ctx context.Context, me *caller.Caller, messages []message.Message) (map[uuid.UUID]Hold, error) {
	var ids []uuid.UUID
	for _, m := range messages {
		if m.State == "held" {
			ids = append(ids, m.ID)
		}
	}
	if ids == nil {
		return nil, nil
	}
	rows, err := db.Rows[Hold](ctx, me.DB, `SELECT id, coalesce(why_held(id), ''), ungranted_recipients(id) FROM unnest($1::uuid[]) id`, ids)
	holds := map[uuid.UUID]Hold{}
	for _, hold := range rows {
		holds[hold.ID] = hold
	}
	return holds, err
}

// Pause is a thread whose agents were stopped, with its last messages.
type Pause struct {
	message.ThreadPage
	At time.Time
}

// Pauses returns the oldest paused threads, and whether more wait.
func Pauses(ctx context.Context, me *caller.Caller) (pauses []Pause, more bool, err error) {
	const most, lastMessages = 10, 3
	rows, err := db.Rows[struct {
		Thread uuid.UUID
		At     time.Time
	}](ctx, me.DB, `SELECT thread_id, at FROM pauses WHERE account_id = $1 ORDER BY at, thread_id LIMIT $2`, me.Account, most+1)
	if err != nil {
		return nil, false, err
	}
	for _, row := range rows[:min(len(rows), most)] {
		end, err := message.ReadThread(ctx, me, message.ThreadQuery{Thread: row.Thread, Size: message.Size{Messages: lastMessages}})
		if refusal.Is(err, refusal.NotFound) {
			continue // the caller has left its project since
		} else if err != nil {
			return nil, false, err
		}
		pauses = append(pauses, Pause{ThreadPage: end, At: row.At})
	}
	return pauses, len(rows) > most, nil
}
