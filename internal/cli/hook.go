package cli

import (
	"context"
	"os"
	"time"

	"parley/internal/local/client"
	"parley/internal/local/harness"
)

type hook struct {
	Harness string `arg:""`
	Name    string `env:"-"`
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
	_, login, missing := c.login() // reported if the hook gets as far as waiting
	if folder, err := os.Getwd(); err == nil && missing == nil {
		// This is how a name that an earlier release wrote is kept from other folders.
		if own, found := h.Connection(c.Name, folder); found && own.Borrower == "" {
			home.KeepSession(ctx, login, own.Folder, own.Session)
		}
	}
	return exit{status: h.Wake(ctx, harness.Hook{
		URL: c.URL, Session: c.Session, Name: c.Name, Agent: login.Key(), StateFolder: home.Waking(),
		Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr,
		SessionOf: func(folder string) (string, error) { return home.NameSession(ctx, login, folder) },
		// It says nothing of a server's absence, because some harnesses give the model all that a hook prints.
		Wait: func(ctx context.Context, session string) (map[string]int, error) {
			if missing != nil {
				return nil, missing
			}
			parley := client.New(home, login, session)
			defer parley.Close()
			return (&client.Waiter{Client: parley}).WaitUnderAnyName(ctx, time.Time{})
		},
	})}
}
