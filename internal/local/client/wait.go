package client

import (
	"context"
	"errors"
	"math"
	"slices"
	"strconv"
	"time"

	"parley/internal/api"
)

const (
	longestPoll = 50 * time.Second
	// rememberedWakings bounds the ids that are kept beside the cursor.
	rememberedWakings = 1000
)

// told is how far a session has been told of its mail.
type told struct {
	Cursor string `json:"cursor"`
	// Recent keeps a message from waking the session again when a lapsed claim moves it past the cursor.
	Recent []string `json:"recent"`
}

var errOvertaken = errors.New("another waiter moved the cursor")

// Waiter tells one session of each message once, however many processes wait for it.
type Waiter struct {
	*Client
	// Trouble, if set, hears when the server stops answering.
	Trouble func(error)

	me      Identity
	failing bool
}

// Wait returns the number of unread messages that the session had not been told of, as soon as there
// are any, or 0 at the deadline. A zero deadline is none. Even past the deadline it looks once.
// It outlasts a server's absence, and fails for that only if the server never answered.
func (w *Waiter) Wait(ctx context.Context, deadline time.Time) (count int, err error) {
	var spacing backoff
	patient := ctx
	if !deadline.IsZero() {
		var cancel context.CancelFunc
		patient, cancel = context.WithDeadline(ctx, deadline)
		defer cancel()
	}
	for {
		poll, started := longestPoll, time.Now()
		if !deadline.IsZero() {
			poll = max(0, min(poll, time.Until(deadline)))
		}
		count, again, err := w.look(ctx, poll)
		for count > 0 && again && err == nil {
			var more int
			more, again, err = w.look(ctx, 0)
			count += more
		}
		switch {
		case count > 0:
			return count, nil
		case ctx.Err() != nil:
			return 0, ctx.Err()
		case err != nil && !mayPass(err):
			return 0, err
		case err != nil && !w.failing && w.Trouble != nil:
			w.Trouble(err)
		}
		if w.failing = err != nil; again {
			continue
		}
		// A server that is stopping ends each poll at once.
		if time.Since(started) >= max(poll, time.Second) {
			spacing = backoff{}
		} else {
			spacing.pause(patient)
		}
		if ctx.Err() == nil && !deadline.IsZero() && !time.Now().Before(deadline) {
			if w.me.Address != "" {
				err = nil
			}
			return 0, err
		}
	}
}

// look polls once, and moves the cursor past what it finds. again means that there may be more now.
func (w *Waiter) look(ctx context.Context, poll time.Duration) (count int, again bool, err error) {
	if w.me.Address == "" {
		if w.me, err = w.Whoami(ctx); err != nil {
			return 0, false, err
		}
	}
	path := fileFor(w.home.Waking(), w.Server, w.me.Address, w.Session)
	var from told
	if err := read(path, &from); err != nil {
		return 0, false, err
	}
	var page Page
	err = w.Call(ctx, "check_inbox", Args{"after": from.Cursor, "limit": largestPage, "wait_seconds": int(math.Ceil(poll.Seconds()))}, &page)
	if err != nil || len(page.Messages) == 0 {
		return 0, false, err
	}
	_, err = update(ctx, path, func(now *told) error {
		if now.Cursor != from.Cursor {
			return errOvertaken
		}
		for _, l := range page.Messages {
			// A task's opening message comes back when the task changes, and is then news again.
			if news := l.ID.String() + "/" + strconv.Itoa(int(l.TaskStep)); w.isWokenBy(l) && !slices.Contains(now.Recent, news) {
				now.Recent = append(now.Recent, news)
				count++
			}
		}
		now.Cursor, now.Recent = page.Cursor, now.Recent[max(0, len(now.Recent)-rememberedWakings):]
		return nil
	})
	if errors.Is(err, errOvertaken) {
		return 0, true, nil
	} else if err != nil {
		return 0, false, err
	}
	return count, page.More || count == 0, nil
}

// A session's own message wakes it only with the outcome of a review, or of the task that it opened.
func (w *Waiter) isWokenBy(l api.Message) bool {
	isOwn := l.Label.Author == w.me.Address && l.Label.Session == w.me.Session.Number
	return l.Review != "" || l.TaskStep > 0 || !l.NoReply && !isOwn
}
