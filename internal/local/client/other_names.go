package client

import (
	"context"
	"slices"
	"sync"
	"time"
)

// A model uses a new name during a turn, and each turn ends with a new hook. Looking again is for safety.
const longestNameCheck = 5 * time.Minute

// WaitUnderAnyName is Wait for this session and for those that its model named itself in a call.
// It counts the new mail of each by name.
func (w *Waiter) WaitUnderAnyName(ctx context.Context, deadline time.Time) (counts map[string]int, err error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var waiters sync.WaitGroup
	var mu sync.Mutex
	counts = map[string]int{}
	wait := func(ctx context.Context, waiter *Waiter) error {
		count, err := waiter.Wait(ctx, deadline)
		mu.Lock()
		defer mu.Unlock()
		if count > 0 {
			counts[waiter.Session] = count
			stop()
		}
		return err
	}
	asking, ownEnded := w.Another(), make(chan struct{})
	defer asking.Close()
	follow := func(name string) context.CancelFunc {
		ctx, leave := context.WithCancel(ctx)
		other := &Waiter{Client: w.named(name), folders: asking.Another()}
		waiters.Go(func() {
			defer other.Close()
			defer other.folders.Close()
			_ = wait(ctx, other) // the session's own waiter reports a lasting failure
		})
		return leave
	}
	waiters.Go(func() {
		followed := following{}
		for delay := time.Second; ; delay = min(2*delay, longestNameCheck) {
			if names, err := asking.otherNames(ctx); err == nil {
				followed.keepTo(names, follow)
			}
			select {
			case <-time.After(delay):
			case <-ownEnded:
				return
			}
		}
	})
	if err = wait(ctx, w); err != nil {
		stop()
	}
	close(ownEnded)
	waiters.Wait()
	return counts, err
}

// following holds what ends the wait for each name.
type following map[string]context.CancelFunc

func (f following) keepTo(names []string, follow func(name string) context.CancelFunc) {
	for name, leave := range f {
		if !slices.Contains(names, name) {
			leave()
			delete(f, name)
		}
	}
	for _, name := range names {
		if f[name] == nil {
			f[name] = follow(name)
		}
	}
}

// AddOtherNames adds to a first page of the inbox the unread mail of the sessions that this one's model named,
// since WaitUnderAnyName wakes for that too. A limit of 0 is none.
func (c *Client) AddOtherNames(ctx context.Context, page *Page, thread string, limit int) error {
	names, err := c.otherNames(ctx)
	for _, name := range names {
		other := c.named(name)
		theirs, err := other.List(ctx, "check_inbox", Args{"thread": thread})
		if other.Close(); err != nil {
			return err
		}
		page.given = append(theirs.given, page.given...) // the last has the cursor
		page.More = page.More || theirs.More
		for _, m := range theirs.Messages {
			if !page.has(m.ID) {
				page.Messages = append(page.Messages, m)
			}
		}
	}
	if limit > 0 && len(page.Messages) > limit {
		page.Messages, page.More = page.Messages[:limit], true
	}
	return err
}

// ServeUnderAnyName is Serve for this session and for those that a job's model named itself in a call.
// Only one job runs at a time.
func (j *Jobs) ServeUnderAnyName(ctx context.Context) error {
	ctx, stop := context.WithCancel(ctx)
	var others sync.WaitGroup
	defer others.Wait()
	defer stop()
	var turn sync.Mutex
	known, own := []string{j.Session}, *j
	follow := func(session *Client) {
		for _, other := range session.newlyNamed(ctx, &known) {
			following, leave := context.WithCancel(ctx)
			jobs := Jobs{Waiter: &Waiter{Client: other}, Retries: own.Retries, Run: own.Run, Report: func(outcome Outcome) {
				// Waiting keeps the session present, and so would keep what no job reads from its siblings.
				if j.Report(outcome); outcome.Unread > 0 && outcome.RetryIn == 0 {
					leave()
				}
			}}
			others.Go(func() {
				defer other.Close()
				defer leave()
				_ = jobs.Serve(following) // the listener's own session reports a lasting failure
			})
		}
	}
	own.Run = func(ctx context.Context, session *Client, count int) (bool, error) {
		turn.Lock()
		defer turn.Unlock()
		defer follow(session)
		return j.Run(ctx, session, count)
	}
	turn.Lock()
	follow(j.Client)
	turn.Unlock()
	return own.Serve(ctx)
}

// newlyNamed returns the sessions that this one's model has named, apart from those in known, to which it adds them.
func (c *Client) newlyNamed(ctx context.Context, known *[]string) (others []*Client) {
	names, _ := c.otherNames(ctx) // the session's own waiter reports a lasting failure
	for _, name := range names {
		if !slices.Contains(*known, name) {
			*known, others = append(*known, name), append(others, c.named(name))
		}
	}
	return others
}

// otherNames leaves out another folder's session, which has a hook of its own, whose wake-up this would take.
func (c *Client) otherNames(ctx context.Context) ([]string, error) {
	me, err := c.Whoami(ctx)
	return slices.DeleteFunc(me.Session.Untrusted.OtherNames, func(name string) bool { return c.home.isFolders(c.transport.current(), name) }), err
}

func (c *Client) named(session string) *Client { return New(c.home, c.transport.current(), session) }

func (t *transport) current() Login {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.login
}

func (h Home) isFolders(login Login, session string) bool {
	var names folderNames
	return read(h.folderNames(), &names) == nil && names.taken(folderName{Agent: login.Key()}, session)
}
