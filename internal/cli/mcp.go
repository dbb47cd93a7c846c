package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"sync/atomic"

	"parley/internal/local/client"
	"parley/internal/local/harness"
	"parley/internal/local/stdio"
	"parley/internal/ops/localdb"
	"parley/internal/server"
)

type serveMCP struct {
	beside
	Folder string `help:"The folder that files are attached from and saved in. By default, the working folder." placeholder:"DIR" type:"path" env:"-"`
	// parley connect writes these two, to find its entry again.
	Harness string `hidden:"" env:"-"`
	Name    string `hidden:"" env:"-"`

	borrower string
}

func (c *serveMCP) Run(ctx context.Context) error {
	home, err := client.DefaultHome()
	if err != nil {
		return err
	}
	if err := c.settle(); err != nil {
		return err
	}
	data, _ := localdb.DefaultDir() // it holds the key of a server on this machine
	var called atomic.Value
	s := &stdio.Server{
		Folder: stdio.Folder{Path: c.Folder, Private: []string{string(home), data}}, Version: server.Version(),
		Open: func() (*client.Client, error) {
			_, login, err := c.login()
			if err != nil {
				return nil, err
			}
			session, err := c.session(ctx, home, login)
			if c.borrower != "" {
				session, err = home.NameSession(ctx, login, c.borrower)
			}
			if err != nil {
				return nil, err
			}
			started, lastCall := home.Sightings(login, session, c.Harness)
			started.Note()
			called.Store(lastCall)
			return client.New(home, login, session), nil
		},
		Called: func() { called.Load().(client.Sighting).Note() },
	}
	if err := s.Run(ctx, os.Stdin, os.Stdout); ctx.Err() == nil && !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}

// settle moves to the working folder, and notes when the entry's session is not the one to use.
func (c *serveMCP) settle() error {
	startedIn, err := os.Getwd()
	if err != nil {
		return err
	}
	if h, err := harness.Find(c.Harness); err == nil && c.Folder != "" {
		c.Folder, c.borrower = h.Started(c.Name, c.Folder, startedIn)
		// A run that parley listen started is there for the listener's mail.
		listener, _ := harness.ServerURL(os.Getenv("PARLEY_URL"))
		if os.Getenv("PARLEY_COUNT") != "" && harness.IsSameServer(listener, c.URL) && os.Getenv("PARLEY_AGENT") == c.Agent {
			c.Session, c.borrower = os.Getenv("PARLEY_SESSION"), ""
		}
	}
	if c.Folder == "" {
		c.Folder = startedIn
	}
	return os.Chdir(c.Folder)
}
