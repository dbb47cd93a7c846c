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
			me, _ := asking.Whoami(ctx) // the session's own waiter reports a lasting failure
			for _, name := range me.Session.Untrusted.OtherNames {
				// Another folder's session has a hook of its own, whose wake-up this would take.
				if login := c.transport.current(); !slices.Contains(known, name) && !c.home.isFolders(login, name) {
					known = append(known, name)
					waiters.Go(func() {
						other := New(c.home, login, name)
						defer other.Close()
						_ = wait(other)
					})
				}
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

func (t *transport) current() Login {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.login
}

func (h Home) isFolders(login Login, session string) bool {
	var names folderNames
	return read(h.folderNames(), &names) == nil && names.taken(folderName{Agent: login.Key()}, session)
}
