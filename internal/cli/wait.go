package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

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
	var count int
	err := c.with(func(parley *client.Client) (err error) {
		waiter := patientWaiter(parley)
		waiter.StopsIfSuspended = true
		count, err = waiter.Wait(ctx, time.Now().Add(c.Timeout))
		return err
	})
	switch {
	case err != nil:
		return exit{statusWaitFailed, err}
	case count == 0:
		return exit{status: statusTimedOut}
	case c.JSON:
		fmt.Printf("{\"count\":%d}\n", count)
	default:
		fmt.Println(counted(count, "new message"))
	}
	return nil
}

func patientWaiter(parley *client.Client) *client.Waiter {
	return &client.Waiter{Client: parley, Trouble: func(err error) {
		fmt.Fprintln(os.Stderr, "parley:", escaped(err.Error()), "Still trying.")
	}}
}
