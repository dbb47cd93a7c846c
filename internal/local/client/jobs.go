package client

import (
	"context"
	"os"
	"slices"
	"time"

	"github.com/gofrs/flock"
)

const (
	firstRetryDelay   = time.Second
	longestRetryDelay = 10 * time.Minute
)

// Jobs runs a job for each wake-up, one at a time. A wake-up is not spent until a job has succeeded.
type Jobs struct {
	*Waiter
	// Retries is how often a job that fails is repeated for the same mail.
	Retries int
	// Run does the job for a session's mail. An error ends Serve.
	Run func(ctx context.Context, session *Client, count int) (succeeded bool, err error)
	// Report hears how each job ended.
	Report func(Outcome)
}

// Outcome is what came of a job.
type Outcome struct {
	Succeeded bool
	// Unread counts the mail that the session was woken for and has not read. It is 0 after a job
	// that succeeded and is about to run again, for the next page.
	Unread int
	// RetryIn is 0 if the job is not repeated.
	RetryIn time.Duration
}

// Serve starts with the mail of a job that did not succeed last time, and goes on until ctx ends.
func (j *Jobs) Serve(ctx context.Context) error {
	j.startsJobs = true
	var state told
	var path string
	if err := j.persist(ctx, func() (err error) { path, state, err = j.readTold(ctx); return err }); err != nil {
		return err
	}
	if err := os.MkdirAll(j.home.Waking(), 0o700); err != nil {
		return err
	}
	// While another process has this lock, an unfinished job is one that it is running or will repeat.
	lock := flock.New(path + ".jobs")
	isAlone, err := lock.TryLock()
	if err != nil {
		return err
	}
	defer lock.Close()

	var retryAt time.Time
	if isAlone && state.Unfinished {
		retryAt = time.Now()
	}
	for failures := 0; ; {
		// Mail that arrives during a job lies past the cursor, so this finds it at once.
		count, err := j.Wait(ctx, retryAt)
		if count > 0 {
			failures = 0
		} else if err == nil {
			err = j.persist(ctx, func() (err error) { count, err = j.leftUnread(ctx); return err })
		}
		if retryAt = (time.Time{}); err != nil {
			return err
		} else if count == 0 {
			continue
		}
		outcome, err := j.runOnce(ctx, path, count)
		if err != nil {
			return err
		}
		if !outcome.Succeeded && outcome.Unread > 0 && failures < j.Retries {
			outcome.RetryIn = min(firstRetryDelay<<min(2*failures, 10), longestRetryDelay)
			retryAt = time.Now().Add(outcome.RetryIn)
			failures++
		}
		j.Report(outcome)
	}
}

func (j *Jobs) runOnce(ctx context.Context, path string, count int) (outcome Outcome, err error) {
	if outcome.Succeeded, err = j.Run(ctx, j.Client, count); err != nil {
		return outcome, err
	} else if ctx.Err() != nil { // an interrupted job is unfinished, whatever its exit status
		return outcome, ctx.Err()
	}
	state, err := update(ctx, path, func(now *told) error {
		now.Unfinished = !outcome.Succeeded
		return nil
	})
	if err != nil {
		return outcome, err
	}
	err = j.persist(ctx, func() error {
		unreached, _, err := j.unreached(ctx, state.FirstPage)
		if err == nil && (unreached == 0 || !outcome.Succeeded) {
			outcome.Unread, err = j.leftUnread(ctx)
		}
		return err
	})
	return outcome, err
}

// leftUnread counts the unread messages that the session has been woken for.
func (j *Jobs) leftUnread(ctx context.Context) (count int, err error) {
	_, state, err := j.readTold(ctx)
	for page := (unread{more: true}); page.more && err == nil; {
		page, err = j.unreadAfter(ctx, page.cursor, largestPage, 0)
		count += page.waking(func(m unreadMessage) bool { return slices.Contains(state.Recent, m.news) })
	}
	return count, err
}

// persist repeats ask for as long as the server is away.
func (j *Jobs) persist(ctx context.Context, ask func() error) error {
	for spacing := (backoff{}); ; {
		err := ask()
		if ctx.Err() != nil || !isWorthWaitingOut(err) {
			j.failing = false
			return err
		}
		if !j.failing && j.Trouble != nil {
			j.Trouble(err)
		}
		j.failing = true
		spacing.pause(ctx)
	}
}
