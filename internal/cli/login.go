package cli

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/cli/browser"

	"parley/internal/input/address"
	"parley/internal/local/client"
	"parley/internal/local/harness"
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
	session, err := c.firstSession()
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
	// Of two folders with one name, the first to sign in keeps it.
	if _, err := (beside{Session: c.Session}).session(ctx, home, signedIn); err != nil {
		return err
	}
	say("Signed in as %s.", signedIn.Agent)
	if os.Getenv("PARLEY_TOKEN") != "" {
		say("PARLEY_TOKEN is set, and is used instead until you unset it.")
	}
	return nil
}

// firstSession names the call that asks which agent was chosen. Until then, no other folder's name can be ruled out.
func (c *login) firstSession() (string, error) {
	folder, err := os.Getwd()
	if err != nil {
		return "", err
	}
	connection, _ := harness.Nearest(folder)
	if connection.Borrower != "" {
		folder, connection.Session = connection.Borrower, ""
	}
	return address.SessionName(cmp.Or(c.Session, connection.Session, filepath.Base(folder)))
}
