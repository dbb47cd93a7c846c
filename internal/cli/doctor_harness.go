package cli

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"parley/internal/local/client"
	"parley/internal/local/harness"
)

// checkHarnesses says only what it has seen. Files that are right do not show that a harness has
// been trusted, has signed in or is running.
func (c *doctor) checkHarnesses(ctx context.Context, found *checkup, login client.Login, session string) {
	setup, err := harness.Here()
	if err != nil {
		found.problem("%v", err)
		return
	}
	connected := false
	for _, h := range harness.All() {
		for _, connection := range h.Connections(setup.Folder) {
			connected = true
			check := harnessCheck{checkup: found, Connection: connection, title: h.Title, repair: "parley connect " + h.Name}
			if connection.Name != harness.DefaultName {
				check.title, check.repair = h.Title+" ("+connection.Name+")", check.repair+" --name "+connection.Name
			}
			if connection.Remote {
				check.repair += " --remote"
			}
			if check.files(setup) {
				check.activity(ctx, login, session, c.Session != "")
			}
		}
	}
	if !connected {
		found.note(`No harness is connected in this folder. "parley connect HARNESS" does that.`)
	}
}

type harnessCheck struct {
	*checkup
	harness.Connection
	title, repair string
}

// The files are right if connecting again would change nothing.
func (c harnessCheck) files(setup harness.Setup) (right bool) {
	switch plan, err := c.Check(setup); {
	case c.Borrower != "" && c.Remote:
		c.problem(`%s would use the HTTP entry in %s here, and share its session. Run "%s" in %s.`, c.title, c.Folder, c.repair, c.Borrower)
	case err != nil:
		c.problem("%s: %v", c.title, err)
	case len(plan.Changes) > 0:
		c.problem(`%s: %s does not match this folder or this parley program. Run "%s" in %s.`, c.title, plan.Changes[0].Path, c.repair, c.Folder)
	default:
		c.good("%s has an entry and a hook in %s.", c.title, c.Folder)
		return true
	}
	return false
}

func (c harnessCheck) activity(ctx context.Context, commands client.Login, commandsSession string, chosen bool) {
	home, login, err := beside{URL: c.URL, Agent: c.Agent}.login()
	if err != nil {
		c.problem("%s is set up for %s: %v", c.title, c.URL, err)
		return
	}
	// The entry's address comes from a file in the working folder, which must not redirect a token.
	if !login.IsSaved() && !harness.IsSameServer(login.Server, commands.Server) {
		c.problem(`%s is set up for %s, and PARLEY_TOKEN is for %s. Run "%s" in %s.`, c.title, c.URL, commands.Server, c.repair, c.Folder)
		return
	}
	session, err := sessionOf(ctx, home, login, c.Connection)
	if err == nil && (login.Server != commands.Server || login.Key() != commands.Key()) {
		parley := client.New(home, login, session)
		defer parley.Close()
		_, err = parley.Whoami(ctx)
	}
	if err != nil {
		c.problem("%s: %v", c.title, err)
		return
	}
	if chosen && session != commandsSession {
		c.problem("%s is session %s, but commands here are session %s. Unset PARLEY_SESSION, or set it and connect again.", c.title, session, commandsSession)
	}
	if own, err := home.SuggestSession(login, cmp.Or(c.Borrower, c.Folder), session); err == nil && own != session {
		c.note(`Another folder is session %s too. To give this one its own, run "%s".`, session, c.repair)
	}
	who := fmt.Sprintf("%s, session %s", cmp.Or(login.Agent, "the agent of PARLEY_TOKEN"), session)
	switch started, called := home.Sightings(login, session, c.Harness.Name); {
	case c.Remote:
		c.note("%s signs in by itself. Whether it has, and as which agent, cannot be seen from here. Its hook follows %s.", c.title, who)
	case !called.Last().IsZero():
		c.good("%s last called Parley at %s, as %s.", c.title, called.Last().Format(time.RFC3339), who)
	case !started.Last().IsZero():
		c.note("%s started parley mcp at %s, as %s. No call of its has reached the server.", c.title, started.Last().Format(time.RFC3339), who)
	default:
		c.note("%s has not been seen to start parley mcp as %s. %s", c.title, who, c.Harness.Start)
	}
	switch hook := (harness.Hook{URL: c.URL, Agent: login.Key(), StateFolder: home.Waking()}); {
	case !c.Harness.WakesIdle:
		c.note("%s cannot be woken. Its hook looks for mail as each turn ends.", c.title)
	case hook.IsWaiting(session):
		c.good("A hook is waiting for the mail of %s.", who)
	default:
		c.note("No hook is waiting now, so mail does not wake %s. One starts with a conversation, or when a turn ends.", c.title)
	}
}
