package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"

	"parley/internal/local/client"
	"parley/internal/local/harness"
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
	session, err := sessionHere(c.Session)
	if err != nil {
		found.problem("%v Choose a name with PARLEY_SESSION.", err)
		return
	}
	home, login, err := c.login()
	if err != nil {
		found.problem("%v", err)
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
	checkHarnesses(found, login.Server, session)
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

// A harness is set up rightly if connecting it again would change nothing.
func checkHarnesses(found *checkup, server, session string) {
	setup, err := harness.Here(server, "")
	if err != nil {
		found.problem("%v", err)
		return
	}
	working, connected := setup.Folder, false
	for _, h := range harness.All() {
		var has bool
		if setup.Folder, has = h.ConnectedFolder(working); !has {
			continue
		}
		connected = true
		repair := fmt.Sprintf(`Run "parley connect %s" in %s.`, h.Name, setup.Folder)
		switch plan, err := h.Connect(setup); {
		case err != nil:
			found.problem("%s: %v", h.Title, err)
		case len(plan.Changes) > 0:
			found.problem("%s: %s does not match this server or this parley program. %s", h.Title, plan.Changes[0].Path, repair)
		case plan.Session != session:
			found.problem("%s is session %s, but commands here are session %s. Unset PARLEY_SESSION, or set it and connect again.", h.Title, plan.Session, session)
		case h.WakesIdle:
			found.good("%s is connected in %s, and mail wakes it.", h.Title, setup.Folder)
		default:
			found.good("%s is connected in %s, and hears of mail as each turn ends.", h.Title, setup.Folder)
		}
	}
	if !connected {
		found.note(`No harness is connected in this folder. "parley connect HARNESS" does that.`)
	}
}
