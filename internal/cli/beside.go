package cli

import (
	"os"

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
	login, err := home.Find(client.Choice{
		Server: b.URL, Agent: b.Agent, Folder: ".", Token: os.Getenv("PARLEY_TOKEN"), TokenServer: os.Getenv("PARLEY_URL"),
	})
	return home, login, err
}

func sessionHere(chosen string) (string, error) {
	folder, err := os.Getwd()
	if err != nil {
		return "", err
	}
	return harness.Session(chosen, folder)
}

// with gives use a client for the length of one command.
func (b beside) with(use func(*client.Client) error) error {
	home, login, err := b.login()
	if err != nil {
		return err
	}
	session, err := sessionHere(b.Session)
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
