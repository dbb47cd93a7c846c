package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"time"

	"parley/internal/jsonio"
	"parley/internal/local/client"
)

// A script must be able to tell a time-out from a failure, and 2 is for a mistake in the flags.
const (
	statusTimedOut   = 1
	statusWaitFailed = 3
)

type wait struct {
	Timeout time.Duration `help:"Give up after this long. 0 looks once." default:"1h"`
	JSON    bool          `help:"Print the count as JSON."`
	beside
}

func (c *wait) Run(ctx context.Context) error {
	if c.Timeout < 0 {
		return exit{statusUsage, errors.New("--timeout cannot be negative")}
	}
	var session string
	var counts map[string]int
	err := c.with(func(parley *client.Client) (err error) {
		waiter := patientWaiter(parley)
		session, waiter.StopsIfSuspended = parley.Session, true
		counts, err = waiter.WaitUnderAnyName(ctx, time.Now().Add(c.Timeout))
		return err
	})
	switch {
	case len(counts) > 0:
		return c.show(session, counts)
	case err != nil:
		return exit{statusWaitFailed, err}
	}
	return exit{status: statusTimedOut}
}

func (c *wait) show(session string, counts map[string]int) error {
	var result struct {
		Count  int            `json:"count"`
		Others map[string]int `json:"other_sessions,omitempty"`
	}
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		result.Count += counts[name]
		switch news := counted(counts[name], "new message"); {
		case c.JSON:
		case name == session:
			say("%s", news)
		default:
			say("%s for session %s", news, name)
		}
	}
	if !c.JSON {
		return nil
	}
	delete(counts, session)
	result.Others = counts
	return jsonio.WriteLine(os.Stdout, result)
}

func patientWaiter(parley *client.Client) *client.Waiter {
	return &client.Waiter{Client: parley, Trouble: func(err error) {
		fmt.Fprintln(os.Stderr, "parley:", escaped(err.Error()), "Still trying.")
	}}
}
