package client

import (
	"context"
	"errors"
	"slices"
	"time"
)

// rememberedWakings bounds the ids that are kept beside the cursor.
const rememberedWakings = 1000

// told is how far a session has been told of its mail. The processes that wait for it share one file.
type told struct {
	Cursor string `json:"cursor"`
	// Recent keeps a message from waking the session again when a lapsed claim moves it past the cursor.
	Recent []string `json:"recent"`
	// FirstPage is the first page of the inbox as it was when the session was last woken.
	FirstPage pageOfIDs `json:"first_page,omitzero"`
	// Unfinished is set from a wake-up that starts a job until a job succeeds.
	Unfinished bool `json:"unfinished,omitempty"`
}

type pageOfIDs struct {
	IDs    []string `json:"ids"`
	Cursor string   `json:"cursor"`
}

// add moves past a page, and counts what is news in it.
func (t *told) add(page unread) (count int) {
	// A message that has moved to the end of the inbox must not pass for one that was read.
	moved := page.ids()
	t.FirstPage.IDs = slices.DeleteFunc(slices.Clone(t.FirstPage.IDs), func(id string) bool { return slices.Contains(moved, id) })
	for _, m := range page.messages {
		if m.wakes && !slices.Contains(t.Recent, m.news) {
			t.Recent = append(t.Recent, m.news)
			count++
		}
	}
	t.Cursor, t.Recent = page.cursor, t.Recent[max(0, len(t.Recent)-rememberedWakings):]
	return count
}

var errOvertaken = errors.New("another waiter moved the cursor")

func (w *Waiter) readTold(ctx context.Context) (path string, state told, err error) {
	if w.me.Address == "" {
		if w.me, err = w.Whoami(ctx); err != nil {
			return "", state, err
		}
	}
	path = fileFor(w.home.Waking(), w.Server, w.me.Address, w.Session)
	err = read(path, &state)
	return path, state, err
}

// look waits up to poll for a reason to wake the session, and notes it as told. again means that there may be more now.
func (w *Waiter) look(ctx context.Context, poll time.Duration) (count int, again bool, err error) {
	path, from, err := w.readTold(ctx)
	if err != nil {
		return 0, false, err
	}
	unreached, hasRead, err := w.unreached(ctx, from.FirstPage)
	if err != nil {
		return 0, false, err
	} else if hasRead {
		poll = 0
	} else if len(from.FirstPage.IDs) > 0 {
		poll = min(poll, longestPoll)
	}
	arrived, err := w.unreadAfter(ctx, from.Cursor, largestPage, poll)
	if err != nil || len(arrived.messages) == 0 && !hasRead {
		return 0, false, err
	}
	next := from
	count = next.add(arrived)
	// What has arrived can change the answer, so unreached is taken only from a look that finds nothing.
	if len(arrived.messages) == 0 {
		count, next.FirstPage = unreached, pageOfIDs{}
	}
	if count > 0 {
		first, err := w.unreadAfter(ctx, "", 0, 0)
		if err != nil {
			return 0, false, err
		}
		next.FirstPage = pageOfIDs{first.ids(), first.cursor}
	}
	_, err = update(ctx, path, func(now *told) error {
		if now.Cursor != from.Cursor || !slices.Equal(now.FirstPage.IDs, from.FirstPage.IDs) {
			return errOvertaken
		}
		next.Unfinished = now.Unfinished || count > 0 && w.startsJobs
		*now = next
		return nil
	})
	if errors.Is(err, errOvertaken) {
		return 0, true, nil
	} else if err != nil {
		return 0, false, err
	}
	return count, arrived.more || count == 0, nil
}

// unreached counts the mail behind the last message of firstPage that the session has dealt with, as far
// as one more page. The session saw what comes before that message, and chose to
// leave it. If it has dealt with none, it would only read the same page again, so the count is 0.
func (w *Waiter) unreached(ctx context.Context, firstPage pageOfIDs) (count int, hasRead bool, err error) {
	if len(firstPage.IDs) == 0 {
		return 0, false, nil
	}
	page, err := w.unreadAfter(ctx, "", 0, 0)
	if err != nil {
		return 0, false, err
	}
	seen := firstPage.IDs
	for left := page.ids(); len(seen) > 0 && slices.Contains(left, seen[len(seen)-1]); {
		seen = seen[:len(seen)-1]
	}
	if len(seen) == 0 {
		return 0, false, nil
	}
	count = page.waking(func(m unreadMessage) bool { return slices.Contains(firstPage.IDs[len(seen):], m.id) })
	for page.cursor = firstPage.Cursor; ; {
		page, err = w.unreadAfter(ctx, page.cursor, largestPage, 0)
		if count += page.waking(func(unreadMessage) bool { return true }); count > 0 || !page.more {
			return count, true, err
		}
	}
}

func (u unread) ids() (ids []string) {
	for _, m := range u.messages {
		ids = append(ids, m.id)
	}
	return ids
}

// waking counts the messages that wake the session, among those that counts accepts.
func (u unread) waking(counts func(unreadMessage) bool) (count int) {
	for _, m := range u.messages {
		if m.wakes && counts(m) {
			count++
		}
	}
	return count
}
