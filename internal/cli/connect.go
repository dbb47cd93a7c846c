package cli

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"parley/internal/api"
	"parley/internal/local/client"
	"parley/internal/local/harness"
	"parley/internal/refusal"
)

type connect struct {
	Harness    string `arg:"" help:"claude, codex, gemini, opencode, cursor or vscode."`
	Unattended bool   `help:"Also allow the tools that send, for runs with nobody there."`
	Remote     bool   `help:"Write an HTTP entry, which the harness signs in to itself, in place of parley mcp."`
	Name       string `help:"The entry's name, for a second server in this folder." default:"parley"`
	Undo       bool   `help:"Take the entry, the hook and the allowed tools out again."`
	Yes        bool   `short:"y" help:"Write the changes without asking."`
	DryRun     bool   `help:"Show the changes, and write nothing."`
	beside
}

func (c *connect) Run(ctx context.Context) error {
	h, err := harness.Find(c.Harness)
	if err != nil {
		return err
	}
	setup, err := harness.Here()
	if err != nil {
		return err
	}
	if setup.Name, err = harness.EntryName(c.Name); err != nil {
		return err
	}
	setup.Session, setup.Remote, setup.Unattended = c.Session, c.Remote, c.Unattended
	for _, operation := range api.Operations {
		setup.Tools = append(setup.Tools, harness.Tool{Name: operation.Name, Sends: operation.OpenWorld})
	}
	if !c.Undo {
		return c.connect(ctx, h, setup)
	}
	if _, done, err := c.carryOut(ctx, setup, h.Disconnect); !done {
		return err
	}
	fmt.Printf("%s is not connected in this folder any more. To revoke its sign-in, use the agent's page.\n", h.Title)
	return nil
}

func (c *connect) connect(ctx context.Context, h harness.Harness, setup harness.Setup) (err error) {
	existing, _ := h.Connection(setup.Name, setup.Folder)
	if existing.Folder != setup.Folder {
		existing = harness.Connection{}
	} else if existing.Borrower != "" {
		existing.Session = ""
	}
	// The entry holds no credential, so with --url it can be written before signing in.
	home, login, missing := c.loginFor(existing)
	if c.URL != "" && c.Agent == "" && refusal.Is(missing, refusal.Unauthenticated) {
		login.Server = c.URL
	} else if missing != nil {
		return missing
	}
	if setup.URL, err = harness.ServerURL(login.Server); err != nil {
		return err
	}
	setup.Agent, setup.Token = login.Agent, missing == nil && !login.IsSaved()
	setup.PrivateNetwork = c.Remote && h.Name == "gemini" && harness.MayBePrivate(ctx, setup.URL)
	if setup.Session == "" {
		if setup.Session, err = home.SuggestSession(login, setup.Folder, existing.Session); err != nil {
			return refusal.New(refusal.Invalid, "This folder's name cannot be its session's: %v", err).Then("Choose a name with PARLEY_SESSION.")
		}
	}
	plan, done, err := c.carryOut(ctx, setup, h.Connect)
	if !done {
		return err
	}
	home.KeepSession(ctx, login, setup.Folder, plan.Session)
	say("%s is set up in this folder, as session %s%s.", h.Title, plan.Session, strings.TrimSuffix(" of "+login.Agent, " of "))
	if fmt.Println(h.Start); c.Remote {
		fmt.Println(h.SignIn(setup.Name))
	}
	switch {
	case missing != nil && c.Remote:
		fmt.Println("Mail cannot wake it yet.", missing)
	case missing != nil:
		fmt.Println("It cannot reach Parley yet.", missing)
	case !login.IsSaved():
		fmt.Println(`Its environment must have PARLEY_TOKEN. To lift that need, run "parley login" and connect again.`)
	case c.Remote:
		say("When it asks for an agent, choose %s: that is whose mail wakes it.", login.Agent)
	}
	// A second server's agent does not become that of the folder's commands.
	if login.IsSaved() && setup.Name == harness.DefaultName {
		return home.Choose(ctx, login, ".")
	}
	return nil
}

// loginFor keeps a harness with its agent when it is connected again, whoever has signed in here since.
func (c *connect) loginFor(existing harness.Connection) (client.Home, client.Login, error) {
	if existing.URL != "" && c.Agent+os.Getenv("PARLEY_TOKEN") == "" {
		same := beside{URL: cmp.Or(c.URL, existing.URL), Agent: existing.Agent}
		if home, login, err := same.login(); err == nil {
			return home, login, nil
		}
	}
	return c.login()
}

// carryOut shows a plan, and applies it if the person agrees.
func (c *connect) carryOut(ctx context.Context, setup harness.Setup, makePlan func(harness.Setup) (harness.Plan, error)) (plan harness.Plan, done bool, err error) {
	if plan, err = makePlan(setup); err != nil {
		return plan, false, err
	}
	if fmt.Print(escaped(plan.String())); c.DryRun {
		return plan, false, nil
	}
	if len(plan.Changes) > 0 && !c.Yes {
		fmt.Print("Write these changes? [y/N] ")
		answer, _ := interruptibly(ctx, func() (string, error) { return bufio.NewReader(os.Stdin).ReadString('\n') }) // no answer is no
		if !strings.HasSuffix(answer, "\n") || !isTerminal(os.Stdin) {
			fmt.Println()
		}
		if !slices.Contains([]string{"y", "yes"}, strings.ToLower(strings.TrimSpace(answer))) {
			return plan, false, refusal.New(refusal.Invalid, "Nothing was written.").Then("Answer y, or add --yes.")
		}
	}
	err = plan.Apply()
	return plan, err == nil, err
}
