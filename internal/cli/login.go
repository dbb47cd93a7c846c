package cli

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/cli/browser"

	"parley/internal/local/client"
)

const consentTime = 15 * time.Minute

type login struct {
	URL       string `arg:"" env:"PARLEY_URL" help:"The server, such as https://parley.example.com."`
	NoBrowser bool   `help:"Only print the link."`
	Session   string `help:"The session's name. By default, that of the connected or working folder." placeholder:"NAME"`
}

func (c *login) Run(ctx context.Context) error {
	home, err := client.DefaultHome()
	if err != nil {
		return err
	}
	session, err := sessionHere(c.Session)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, consentTime)
	defer cancel()
	signIn, err := client.StartSignIn(ctx, c.URL)
	if err != nil {
		return err
	}
	defer signIn.Close()
	fmt.Printf("Open this link and choose the agent that works in this folder:\n\n  %s\n\n", escaped(signIn.Link))
	fmt.Println("If your browser is on another machine, it will end on a page that does not load. Paste that page's address here.")
	if !c.NoBrowser {
		browser.Stdout, browser.Stderr = io.Discard, io.Discard
		go func() { _ = browser.OpenURL(signIn.Link) }() // the link is printed too
	}
	go func() {
		for lines := bufio.NewScanner(os.Stdin); lines.Scan() && !signIn.Offer(lines.Text()); {
			if strings.TrimSpace(lines.Text()) != "" {
				fmt.Println("That is not the address. It starts with http://127.0.0.1 and has state= in it.")
			}
		}
	}()

	signedIn, err := signIn.Finish(ctx, session)
	if err != nil {
		return err
	}
	if err := home.Save(ctx, signedIn, "."); err != nil {
		return err
	}
	say("Signed in as %s.", signedIn.Agent)
	if os.Getenv("PARLEY_TOKEN") != "" {
		say("PARLEY_TOKEN is set, and is used instead until you unset it.")
	}
	return nil
}
