package cli

import (
	"context"
	"os"

	"parley/internal/input/address"
	"parley/internal/local/client"
	"parley/internal/local/harness"
)

// beside holds the flags that say which agent, on which server, and which session of it a command is.
// There is no flag for a token, because other users can read command lines.
type beside struct {
	URL     string `help:"The server, if several are signed in or PARLEY_TOKEN is set."`
	Agent   string `help:"The signed-in agent to act as. By default, the one of this folder." placeholder:"@YOU/AGENT"`
	Session string `help:"The session's name. By default, that of the connected or working folder." placeholder:"NAME"`
}

func (b beside) login() (client.Home, client.Login, error) {
	home, err := client.DefaultHome()
	if err != nil {
		return home, client.Login{}, err
	}
	choice := client.Choice{Server: b.URL, Agent: b.Agent, Folder: ".", Token: os.Getenv("PARLEY_TOKEN"), TokenServer: os.Getenv("PARLEY_URL")}
	// Two harnesses in one folder may be two agents, and a command that one of them runs is its own.
	if folder, err := os.Getwd(); err == nil && b.URL+b.Agent+choice.Token == "" {
		if running, found := harness.Running(folder); found && running.Agent != "" {
			choice.Server, choice.Agent = running.URL, running.Agent
		}
	}
	login, err := home.Find(choice)
	return home, login, err
}

// session is the chosen one, else the one that this folder or one above it was connected with, else the folder's own.
func (b beside) session(ctx context.Context, home client.Home, login client.Login) (string, error) {
	if b.Session != "" {
		return address.SessionName(b.Session)
	}
	folder, err := os.Getwd()
	if err != nil {
		return "", err
	}
	if connection, found := harness.Nearest(folder); found {
		return sessionOf(ctx, home, login, connection)
	}
	return home.NameSession(ctx, login, folder)
}

func sessionOf(ctx context.Context, home client.Home, login client.Login, connection harness.Connection) (string, error) {
	if connection.Borrower != "" {
		return home.NameSession(ctx, login, connection.Borrower)
	}
	home.KeepSession(ctx, login, connection.Folder, connection.Session)
	return connection.Session, nil
}

// with gives use a client for the length of one command.
func (b beside) with(use func(*client.Client) error) error {
	home, login, err := b.login()
	if err != nil {
		return err
	}
	session, err := b.session(context.Background(), home, login)
	if err != nil {
		return err
	}
	c := client.New(home, login, session)
	defer c.Close()
	return use(c)
}

// given leaves out the arguments whose flags were not set, so that the server's defaults apply.
func given(args client.Args) client.Args {
	for name, value := range args {
		if value == "" || value == 0 || value == false {
			delete(args, name)
		}
	}
	return args
}
