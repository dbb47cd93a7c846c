package cli

import (
	"cmp"
	"context"
	"os"
	"time"

	"parley/internal/local/client"
	"parley/internal/local/harness"
)

type hook struct {
	Harness string `arg:""`
	beside
}

func (c *hook) Run(ctx context.Context) error {
	h, err := harness.Find(c.Harness)
	if err != nil {
		return err
	}
	home, err := client.DefaultHome()
	if err != nil {
		return err
	}
	_, login, _ := c.login() // waiting reports a failure, if the hook gets that far
	return exit{status: h.Wake(ctx, harness.Hook{
		URL: c.URL, Session: c.Session, Agent: cmp.Or(login.Agent, login.AccessToken), StateFolder: home.Waking(),
		Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr,
		// It says nothing of a server's absence, because some harnesses give the model all that a hook prints.
		Wait: func(ctx context.Context) (count int, err error) {
			err = c.with(func(parley *client.Client) error {
				count, err = (&client.Waiter{Client: parley}).Wait(ctx, time.Time{})
				return err
			})
			return count, err
		},
	})}
}
