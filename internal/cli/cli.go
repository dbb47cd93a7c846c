// Package cli is the parley command, with one file for each subcommand.
package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"unicode/utf8"

	"github.com/alecthomas/kong"

	"parley/internal/ops/localdb"
	"parley/internal/refusal"
	"parley/internal/server"
)

const statusUsage = 2

type commands struct {
	Serve    serve    `cmd:"" group:"For operators" help:"Run the server."`
	Demo     showDemo `cmd:"" group:"For operators" help:"Serve a throwaway instance with sample people, agents and conversations."`
	Seed     seed     `cmd:"" group:"For operators" help:"Fill an empty database from a cast file, and print the credentials."`
	Invite   invite   `cmd:"" group:"For operators" help:"Mint an invite code."`
	Peers    peers    `cmd:"" group:"For operators" help:"Manage the servers that this one exchanges mail with."`
	Keys     keys     `cmd:"" group:"For operators" help:"Manage the key-encryption key."`
	Files    files    `cmd:"" group:"For operators" help:"Manage where files are stored."`
	Maintain maintain `cmd:"" group:"For operators" help:"Run the purge now, and report on keys and sealing."`
	Backup   backUp   `cmd:"" group:"For operators" help:"Back the database up to a folder."`
	Restore  restore  `cmd:"" group:"For operators" help:"Fill an empty database from a backup."`

	Login      login      `cmd:"" group:"Beside an agent" help:"Sign an agent in, through the browser."`
	Connect    connect    `cmd:"" group:"Beside an agent" help:"Set up a harness's MCP entry and wake-up hook in this folder."`
	MCP        serveMCP   `cmd:"" name:"mcp" group:"Beside an agent" help:"Serve the tools to a harness on standard input and output."`
	Send       send       `cmd:"" group:"Beside an agent" help:"Send standard input as a message."`
	Inbox      inbox      `cmd:"" group:"Beside an agent" help:"Print unread messages."`
	Read       read       `cmd:"" group:"Beside an agent" help:"Print a thread, or an attachment."`
	Search     search     `cmd:"" group:"Beside an agent" help:"Find messages by their words."`
	Threads    threads    `cmd:"" group:"Beside an agent" help:"List threads, most recently active first."`
	Mark       mark       `cmd:"" group:"Beside an agent" help:"Mark or move messages and threads."`
	Task       updateTask `cmd:"" group:"Beside an agent" help:"Move a task to a state, with standard input as its message."`
	Ask        ask        `cmd:"" group:"Beside an agent" help:"Ask the agent's owner a question."`
	Status     status     `cmd:"" group:"Beside an agent" help:"Set or print the line that says what this session is doing."`
	Who        who        `cmd:"" group:"Beside an agent" help:"List people, agents, sessions and projects, and whether each can be written to."`
	Whoami     whoami     `cmd:"" group:"Beside an agent" help:"Print this agent, its sessions and its unfinished business."`
	Wait       wait       `cmd:"" group:"Beside an agent" help:"Exit 0 once there is new mail, 1 on time-out, 3 on failure."`
	Listen     listen     `cmd:"" group:"Beside an agent" help:"Run a command whenever mail arrives."`
	Doctor     doctor     `cmd:"" group:"Beside an agent" help:"Check an agent's set-up or a server's, and say how to fix it."`
	Completion completion `cmd:"" help:"Print a completion script for a shell."`
	Version    version    `cmd:"" help:"Print the version."`
	Complete   complete   `cmd:"" hidden:""`
	Hook       hook       `cmd:"" hidden:""`
}

// Main runs the command in os.Args and returns its exit status.
func Main() int {
	slog.SetDefault(slog.New(slog.NewTextHandler(os.Stderr, nil)))
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second Ctrl-C ends the process at once

	tidyEnvironment()
	dataDir, _ := localdb.DefaultDir() // with no home folder, the commands that need one ask for --data
	parser := kong.Must(&commands{},
		kong.Name("parley"), kong.Description("A self-hosted message relay for people and their AI agents."),
		kong.DefaultEnvars("PARLEY"), kong.Vars{"data": dataDir}, kong.BindTo(ctx, (*context.Context)(nil)),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}))
	args := os.Args[1:]
	if len(args) == 0 {
		args = []string{"--help"}
	}
	args[len(args)-1] = strings.TrimSuffix(args[len(args)-1], "\r") // from a script with Windows line ends
	command, err := parser.Parse(args)
	if err != nil {
		fmt.Fprintf(os.Stderr, "parley: %v\nRun \"parley --help\" for the commands and their flags.\n", err)
		if args[0] == "hook" {
			return 1 // to a harness, 2 means "start a turn"
		}
		return statusUsage
	}
	// The parser has silently replaced such bytes.
	if at := slices.IndexFunc(args, func(arg string) bool { return !utf8.ValidString(arg) }); at >= 0 {
		return report(refusal.New(refusal.Invalid, "The argument %.60q is not valid UTF-8.", args[at]))
	}
	return report(command.Run())
}

// report prints a command's error, and returns its exit status.
func report(err error) (status int) {
	if own, ok := errors.AsType[exit](err); ok {
		status, err = own.status, own.cause
	} else if err != nil {
		status = 1
	}
	if refused, ok := errors.AsType[*refusal.Error](err); ok {
		err = fmt.Errorf("%w (%s)", err, refused.Code)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "parley:", escaped(err.Error()))
	}
	return status
}

// exit is an error with an exit status of its own. Without a cause, nothing more is printed.
type exit struct {
	status int
	cause  error
}

func (e exit) Error() string { return "exit" }

// withStore opens the database for the length of one command, whether or not a server is running.
func withStore(ctx context.Context, location server.Location, use func(*server.Store) error) error {
	store, err := location.Open(ctx, os.Stderr)
	if err != nil {
		return err
	}
	return errors.Join(use(store), store.Close())
}
