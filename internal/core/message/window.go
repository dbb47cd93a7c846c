package message

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/google/uuid"

	"parley/internal/auth/caller"
	"parley/internal/db"
	"parley/internal/refusal"
)

// Window is the part of a thread that a person has on screen, oldest first.
type Window struct {
	Thread   Thread
	Subject  string
	Heading  Message // the one that Subject comes from
	Messages []Message
	// Earlier and Later are set if the thread goes on beyond the window.
	Earlier, Later bool
	// Shelf is where the person filed the thread. It is empty for a project's thread that neither
	// they nor their agents have taken part in.
	Shelf string
	// Unseen is those of Messages that they have not been shown.
	Unseen map[uuid.UUID]bool
	// HasUnseen is set if the thread has any such, in the window or not. End is how far the thread goes.
	HasUnseen bool
	End       int64
	// Answered is the messages that these reply to, as far as the person may read them.
	Answered map[uuid.UUID]Message
}

// A copy's position is its order of arrival, which the index has.
const selectStanding = `
	SELECT coalesce((SELECT shelf FROM participants WHERE thread_id = $2 AND (account_id = $1) IS TRUE ORDER BY active_at DESC LIMIT 1), ''),
	       (SELECT id FROM (
	          (SELECT id, seq FROM past_bookmark($1, $2) ORDER BY seq LIMIT 1)
	          UNION ALL SELECT id, seq FROM messages
	          WHERE id = (SELECT message_id FROM copies WHERE party_id = $1 AND thread_id = $2 AND unread ORDER BY position LIMIT 1)) first
	        ORDER BY seq LIMIT 1),
	       coalesce((SELECT seq FROM messages WHERE thread_id = $2 ORDER BY seq DESC LIMIT 1), 0)`

// Latest stands for the end of a thread, in place of a message.
var Latest = uuid.Max

// ReadWindow returns up to size on each side of one message, or without one, of the first that the
// person has not seen. Failing those, it returns the end of the thread.
func ReadWindow(ctx context.Context, me *caller.Caller, thread, around uuid.UUID, size Size) (w Window, err error) {
	if w.Thread, err = GetThread(ctx, me, thread); err != nil {
		return w, err
	}
	standing, err := db.One[struct {
		Shelf       string
		FirstUnseen uuid.UUID
		End         int64
	}](ctx, me.DB, "thread", selectStanding, me.Account, thread)
	if err != nil {
		return w, err
	}
	w.Shelf, w.HasUnseen, w.End = standing.Shelf, standing.FirstUnseen != uuid.Nil, standing.End
	around = cmp.Or(around, standing.FirstUnseen, Latest)

	place := int64(math.MaxInt64)
	var later Page
	if around != Latest {
		found, err := placeOf(ctx, me, thread, around)
		if err == nil {
			place = found
			later, err = load(ctx, me, size, selectThreadForwards, thread, place-1, size.Messages+1)
		}
		if err != nil && !refusal.Is(err, refusal.NotFound) {
			return w, err
		}
	}
	earlier, err := load(ctx, me, size, selectThreadBackwards, thread, place, size.Messages+1)
	if err != nil {
		return w, err
	}
	slices.Reverse(earlier.Messages)
	w.Messages, w.Earlier, w.Later = slices.Concat(earlier.Messages, later.Messages), earlier.More, later.More
	if len(w.Messages) == 0 {
		return w, nil
	}
	headings, err := threadHeadings(ctx, me, map[uuid.UUID]Message{w.Thread.Opening: w.Messages[0]})
	if err != nil {
		return w, err
	}
	w.Subject, w.Heading = headings[thread].Subject, headings[thread]
	if err := w.addUnseen(ctx, me); err != nil {
		return w, err
	}
	return w, w.addAnswered(ctx, me)
}

func (w *Window) addUnseen(ctx context.Context, me *caller.Caller) error {
	seqOf := func(m Message) int64 { return max(m.position, -m.position) } // reading backwards negates it
	pastBookmark, err := db.Value[[]uuid.UUID](ctx, me.DB, `SELECT ARRAY(SELECT id FROM past_bookmark($1, $2) WHERE seq BETWEEN $3 AND $4)`,
		me.Party, w.Thread.ID, seqOf(w.Messages[0]), seqOf(w.Messages[len(w.Messages)-1]))
	w.Unseen = map[uuid.UUID]bool{}
	for _, m := range w.Messages {
		w.Unseen[m.ID] = m.Unread || slices.Contains(pastBookmark, m.ID)
	}
	return err
}

func (w *Window) addAnswered(ctx context.Context, me *caller.Caller) error {
	w.Answered = map[uuid.UUID]Message{}
	var outside []uuid.UUID
	for _, m := range w.Messages {
		if m.ReplyTo == uuid.Nil {
			continue
		}
		if at := slices.IndexFunc(w.Messages, func(other Message) bool { return other.ID == m.ReplyTo }); at >= 0 {
			w.Answered[m.ReplyTo] = w.Messages[at]
		} else if !slices.Contains(outside, m.ReplyTo) {
			outside = append(outside, m.ReplyTo)
		}
	}
	others, err := GetAll(ctx, me, outside)
	for _, m := range others {
		w.Answered[m.ID] = m
	}
	return err
}
