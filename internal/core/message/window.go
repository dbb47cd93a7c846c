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

// Window is the part of a thread that a person has on screen, oldest first.
type Window struct {
	Thread   Thread
	Messages []Message
	// Earlier and Later are set if the thread goes on beyond the window.
	Earlier, Later bool
	// Shelf is where the person filed the thread. It is empty for a project's thread that neither
	// they nor their agents have taken part in.
	Shelf string
	// Unseen is those of Messages that they have not been shown.
	Unseen map[uuid.UUID]bool
	// Answered is the messages that these reply to, as far as the person may read them.
	Answered map[uuid.UUID]Message
}

// ReadWindow returns up to size on each side of one message. Without one, or if that one has gone,
// it returns the end of the thread.
func ReadWindow(ctx context.Context, me *caller.Caller, thread, around uuid.UUID, size Size) (w Window, err error) {
	if w.Thread, err = GetThread(ctx, me, thread); err != nil {
		return w, err
	}
	place := int64(math.MaxInt64)
	var later Page
	if around != uuid.Nil {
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
	if err := w.addFiling(ctx, me); err != nil {
		return w, err
	}
	return w, w.addAnswered(ctx, me)
}

func (w *Window) addFiling(ctx context.Context, me *caller.Caller) error {
	filing, err := db.One[struct {
		Shelf string
		Seen  int64
	}](ctx, me.DB, "thread", `
		SELECT coalesce((SELECT shelf FROM participants WHERE thread_id = $2 AND (account_id = $1) IS TRUE ORDER BY active_at DESC LIMIT 1), ''),
		       coalesce((SELECT seen_seq FROM thread_views WHERE account_id = $1 AND thread_id = $2), 0)`, me.Account, w.Thread.ID)
	w.Shelf, w.Unseen = filing.Shelf, map[uuid.UUID]bool{}
	for _, m := range w.Messages {
		seq := max(m.position, -m.position) // reading backwards negates it
		w.Unseen[m.ID] = m.Unread || seq > filing.Seen && m.Label.Author != me.Address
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
