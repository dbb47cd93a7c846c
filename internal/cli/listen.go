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
	Command []string `arg:"" passthrough:"partial" help:"The program to run and its arguments, after --."`
}

// Mail that arrives during a run lies past the cursor, so the next wait finds it at once.
func (c *listen) Run(ctx context.Context) error {
	if c.Command[0] == "--" {
		c.Command = c.Command[1:]
	}
	if len(c.Command) == 0 {
		return exit{statusUsage, errors.New("name the command to run: parley listen -- COMMAND")}
	}
	// Checked first, because waiting uses up a wake-up.
	if _, err := exec.LookPath(c.Command[0]); err != nil {
		return err
	}
	return c.with(func(parley *client.Client) error {
		fmt.Fprintf(os.Stderr, "Listening to %s as session %s.\n", parley.Server, parley.Session)
		for waiter := patientWaiter(parley); ; {
			count, err := waiter.Wait(ctx, time.Time{})
			if err == nil {
				err = c.runOnce(ctx, parley, count)
			}
			if ctx.Err() != nil {
				return nil //nolint:nilerr // an interrupt is how listening ends
			} else if _, ran := errors.AsType[*exec.ExitError](err); ran {
				fmt.Fprintf(os.Stderr, "parley: the command ended with %v. It runs again for the next message.\n", err)
			} else if err != nil {
				return err
			}
		}
	})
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
