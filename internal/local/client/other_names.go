package client

import (
	"context"
	"slices"
	"sync"
	"time"
)

// A model uses a new name during a turn, and each turn ends with a new hook. Looking again is for safety.
const longestNameCheck = 5 * time.Minute

// WaitUnderAnyName is Waiter.Wait with no deadline, for this session and for those that its model named
// itself in a call. It counts the new mail of each by name.
func (c *Client) WaitUnderAnyName(ctx context.Context) (counts map[string]int, err error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var waiters sync.WaitGroup
	var mu sync.Mutex
	counts = map[string]int{}
	wait := func(session *Client) error {
		count, err := (&Waiter{Client: session}).Wait(ctx, time.Time{})
		mu.Lock()
		defer mu.Unlock()
		if count > 0 {
			counts[session.Session] = count
			stop()
		}
		return err
	}
	waiters.Go(func() {
		asking, known := c.Another(), []string{c.Session}
		defer asking.Close()
		for delay := time.Second; ; delay = min(2*delay, longestNameCheck) {
			for _, other := range asking.newlyNamed(ctx, &known) {
				waiters.Go(func() {
					defer other.Close()
					_ = wait(other)
				})
			}
			select {
			case <-time.After(delay):
			case <-ctx.Done():
				return
			}
		}
	})
	err = wait(c)
	stop()
	waiters.Wait()
	return counts, err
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
	me, _ := c.Whoami(ctx) // the session's own waiter reports a lasting failure
	for _, name := range me.Session.Untrusted.OtherNames {
		// Another folder's session has a hook of its own, whose wake-up this would take.
		if login := c.transport.current(); !slices.Contains(*known, name) && !c.home.isFolders(login, name) {
			*known = append(*known, name)
			others = append(others, New(c.home, login, name))
		}
	}
	return others
}

func (t *transport) current() Login {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.login
}

func (h Home) isFolders(login Login, session string) bool {
	var names folderNames
	return read(h.folderNames(), &names) == nil && names.taken(folderName{Agent: login.Key()}, session)
}
