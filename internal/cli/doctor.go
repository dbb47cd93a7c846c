package cli

import (
	"context"
	"errors"
	"os"
	"runtime"

	"parley/internal/local/client"
	"parley/internal/ops/localdb"
	"parley/internal/server"
)

type doctor struct {
	beside
	server.Location  `group:"For a server"`
	server.Transport `group:"For a server"`
}

// checkup prints findings, and counts those that need fixing.
type checkup struct{ problems int }

func (*checkup) good(format string, args ...any) { say("ok       "+format, args...) }

func (*checkup) note(format string, args ...any) { say("note     "+format, args...) }

func (c *checkup) problem(format string, args ...any) {
	c.problems++
	say("problem  "+format, args...)
}

func (c *doctor) Run(ctx context.Context) error {
	var found checkup
	usual, _ := localdb.DefaultDir()
	hasServer := c.Exists() || c.Data != usual
	if hasServer {
		findings := server.Findings{Good: found.good, Note: found.note, Problem: found.problem}
		c.Location.Examine(ctx, findings)
		c.Transport.Examine(ctx, c.URL, findings)
	}
	if _, _, err := c.login(); err == nil || !hasServer {
		c.checkAgent(ctx, &found)
	}
	if found.problems > 0 {
		return exit{status: 1}
	}
	return nil
}

func (c *doctor) checkAgent(ctx context.Context, found *checkup) {
	home, login, err := c.login()
	if err != nil {
		found.problem("%v", err)
		return
	}
	session, err := c.session(ctx, home, login)
	if err != nil {
		found.problem("%v Choose a name with PARLEY_SESSION.", err)
		return
	}
	if !login.IsSaved() {
		found.good("The token comes from PARLEY_TOKEN.")
	} else if info, err := os.Stat(home.PathOf(login)); err == nil && runtime.GOOS != "windows" && info.Mode().Perm()&0o077 != 0 {
		found.problem("Other users can read the sign-in. Run: chmod 600 %q", home.PathOf(login))
	} else {
		found.good("The sign-in is kept in %s.", home.PathOf(login))
	}

	parley := client.New(home, login, session)
	defer parley.Close()
	if me, err := parley.Whoami(ctx); err != nil {
		found.problem("%v", err)
	} else {
		found.good("%s knows this as %s, session %s (number %d). Unread messages: %d.", login.Server, me.Address, session, me.Session.Number, me.Unread)
	}
	if err := checkWritable(home.Waking()); err != nil {
		found.problem("Wake-ups cannot be recorded: %v. Make that folder writable.", err)
	}
	c.checkHarnesses(ctx, found, login, session)
}

func checkWritable(folder string) error {
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	probe, err := os.CreateTemp(folder, ".probe-*")
	if err != nil {
		return err
	}
	return errors.Join(probe.Close(), os.Remove(probe.Name()))
}
