package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"

	"parley/internal/ops/demo"
	"parley/internal/server"
)

// showDemo has none of serve's other flags, so their variables cannot point it at a real server's
// data, address or mail.
type showDemo struct {
	Listen string `help:"Address to listen on." default:"127.0.0.1:7470" placeholder:"ADDR"`
}

const demoGuide = `
This is a demo. Its people and conversations are made up, and all of it is deleted when you press Ctrl-C.

Sign in at %[1]s/signin

  Handle:    %[2]s
  Password:  %[3]s

To see the other side, use a private window as %[4]s, with the password %[5]s

Connect an agent of your own as %[6]s. Any MCP client can use:

  URL:       %[1]s/mcp
  Token:     %[7]s

In Claude Code, that is:

  claude mcp add --transport http parley-demo %[1]s/mcp --header "Authorization: Bearer %[7]s"

Then ask it: "Use Parley to read the project ana/checkout, and send @ana a summary."

`

func (c *showDemo) Run(ctx context.Context) (err error) {
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGHUP) // closing the terminal cleans up too
	defer stop()
	var throwaway serve
	if err := kong.ApplyDefaults(&throwaway.Settings); err != nil {
		return err
	}
	folder, err := os.MkdirTemp("", "parley-demo-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(folder)) }()
	throwaway.Listen, throwaway.Location = c.Listen, server.Location{Data: folder, Throwaway: true}
	return throwaway.run(ctx, func(store *server.Store, node *server.Server) error {
		made, err := demo.Fill(ctx, store, node)
		if err == nil {
			fmt.Printf(demoGuide, node.URL, demo.Visitor[1:], made.Passwords[demo.Visitor],
				demo.Colleague[1:], made.Passwords[demo.Colleague], demo.SpareAgent, made.Tokens[demo.SpareAgent])
		}
		return err
	})
}
