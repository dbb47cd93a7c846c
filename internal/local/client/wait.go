package client

import (
	"context"
	"math"
	"strconv"
	"time"

	"parley/internal/api"
	"parley/internal/refusal"
)

const (
	// longestPoll is how often a waiter looks while it has to notice the session reading its mail, which no event reports.
	longestPoll = 50 * time.Second
	noDeadline  = time.Duration(math.MaxInt64)
)

// Waiter tells one session of each message once, however many processes wait for it, and again of
// what did not fit the page that it then read.
type Waiter struct {
	*Client
	// Trouble, if set, hears when the server stops answering.
	Trouble func(error)
	// StopsIfSuspended is for a caller that can report it and be started again. Others wait for the account's restoring.
	StopsIfSuspended bool

	me      Identity
	failing bool
	// startsJobs is set if each wake-up stays unfinished until a job has dealt with it.
	startsJobs bool
	// folders is set if the session is one that a model named. It is its folder's, which is woken for the mail that both see.
	folders *Client
}

// Wait returns the number of unread messages that the session is to be woken for, as soon as there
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
		poll, started := noDeadline, time.Now()
		if !deadline.IsZero() {
			poll = max(0, time.Until(deadline))
		}
		count, again, err := w.look(ctx, poll)
		for count > 0 && again && err == nil {
			var more int
			more, again, err = w.look(ctx, 0)
			count += more
		}
		if time.Since(started) >= longestPoll { // so the server was there for a good while
			spacing, w.failing = backoff{}, false
		}
		switch {
		case count > 0:
			return count, nil
		case ctx.Err() != nil:
			return 0, ctx.Err()
		case err != nil && !isWorthWaitingOut(err), w.StopsIfSuspended && refusal.Is(err, refusal.Suspended):
			return 0, err
		case err != nil && !w.failing && w.Trouble != nil:
			w.Trouble(err)
		}
		if w.failing = err != nil; again {
			continue
		}
		spacing.pause(patient) // a server that is stopping ends each stream at once
		if ctx.Err() == nil && !deadline.IsZero() && !time.Now().Before(deadline) {
			if w.me.Address != "" {
				err = nil
			}
			return 0, err
		}
	}
}

// unread is a page of a session's unread mail, as far as waking needs it.
type unread struct {
	messages []unreadMessage
	cursor   string
	more     bool
}

type unreadMessage struct {
	id string
	// news differs each time that a message comes back, as when its task has changed or one more recipient has declined it.
	news  string
	wakes bool
}

// unreadAfter is all that a Waiter asks of the server about mail. It waits up to poll if there is none.
// A limit of 0 gives the page that a session gets when it asks for no other.
func (w *Waiter) unreadAfter(ctx context.Context, cursor string, limit int, poll time.Duration) (unread, error) {
	args := Args{"after": cursor}
	if limit > 0 {
		args["limit"] = limit
	}
	var page api.Page
	err := w.Call(ctx, "check_inbox", args, &page)
	if err == nil && len(page.Messages) == 0 && poll > 0 {
		if err = w.awaitWake(ctx, cursor, poll); err == nil {
			err = w.Call(ctx, "check_inbox", args, &page)
		}
	}
	var shared Page
	if err == nil && w.folders != nil && len(page.Messages) > 0 {
		err = w.folders.Call(ctx, "check_inbox", args, &shared)
	}
	found := unread{cursor: page.Cursor, more: page.More}
	for _, l := range page.Messages {
		found.messages = append(found.messages, unreadMessage{l.ID.String(), newsIn(l), l.Wake != "" && !shared.has(l.ID)})
	}
	return found, err
}

func newsIn(m api.Message) string {
	news := m.ID.String() + "/" + strconv.Itoa(int(m.TaskStep)) + m.Notice
	for i, r := range m.Recipients {
		if m.Wake == "declined" && r.Outcome == "refused" || m.Wake == "failed" && r.Outcome == "failed" {
			news += "/" + strconv.Itoa(i)
		}
	}
	return news
}
