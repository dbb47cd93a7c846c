package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"time"

	"parley/internal/local/client"
)

const (
	presenceInterval = time.Minute
	// stopTime is how long the command has to end by itself once parley is interrupted.
	stopTime = 10 * time.Second
)

type listen struct {
	beside
	Retries int      `help:"How often a run that fails is repeated, after 1, 4, 16 seconds and so on." default:"3" placeholder:"N"`
	Command []string `arg:"" passthrough:"partial" help:"The program to run and its arguments, after --."`
}

func (c *listen) Run(ctx context.Context) error {
	if c.Command[0] == "--" {
		c.Command = c.Command[1:]
	}
	if len(c.Command) == 0 {
		return exit{statusUsage, errors.New("name the command to run: parley listen -- COMMAND")}
	}
	if c.Retries < 0 {
		return exit{statusUsage, errors.New("--retries cannot be negative")}
	}
	if _, err := exec.LookPath(c.Command[0]); err != nil {
		return err
	}
	return c.with(func(parley *client.Client) error {
		fmt.Fprintf(os.Stderr, "Listening to %s as session %s.\n", parley.Server, parley.Session)
		jobs := client.Jobs{Waiter: patientWaiter(parley), Retries: c.Retries, Report: reportRun}
		jobs.Run = func(ctx context.Context, session *client.Client, count int) (bool, error) {
			err := c.runOnce(ctx, session, count)
			if _, ran := errors.AsType[*exec.ExitError](err); ran && ctx.Err() == nil {
				fmt.Fprintf(os.Stderr, "parley: the command ended with %v.\n", err)
				return false, nil
			}
			return err == nil, err
		}
		if err := jobs.ServeUnderAnyName(ctx); ctx.Err() == nil { // an interrupt is how listening ends
			return err
		}
		return nil
	})
}

func reportRun(run client.Outcome) {
	next := "It runs again for the next message, or when parley listen is next started."
	switch {
	case run.Unread == 0:
		return
	case run.Succeeded:
		next = "If it should have read them, check that it may use Parley's tools with nobody there to approve. It runs again for the next message."
	case run.RetryIn > 0:
		next = fmt.Sprintf("It runs again in %v.", run.RetryIn)
	}
	fmt.Fprintf(os.Stderr, "parley: the command left %s unread. %s\n", counted(run.Unread, "message"), next)
}

func (c *listen) runOnce(ctx context.Context, parley *client.Client, count int) error {
	command := exec.CommandContext(ctx, c.Command[0], c.Command[1:]...)
	command.Stdout, command.Stderr = os.Stdout, os.Stderr
	command.Env = append(os.Environ(), "PARLEY_URL="+parley.Server, "PARLEY_SESSION="+parley.Session, "PARLEY_COUNT="+strconv.Itoa(count))
	if agent := parley.SavedAgent(); agent != "" {
		command.Env = append(command.Env, "PARLEY_AGENT="+agent)
	}
	command.Cancel = func() error { return command.Process.Signal(os.Interrupt) }
	command.WaitDelay = stopTime

	// The session stays present through a long run, so that its mail does not go to a sibling.
	var heartbeat sync.WaitGroup
	running, stop := context.WithCancel(ctx)
	defer heartbeat.Wait()
	defer stop()
	heartbeat.Go(func() {
		for ticks := time.Tick(presenceInterval); ; {
			select {
			case <-ticks:
				_, _ = parley.Whoami(running) // the next wait reports a lasting failure
			case <-running.Done():
				return
			}
		}
	})
	return command.Run()
}
