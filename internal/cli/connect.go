package cli

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"parley/internal/local/client"
	"parley/internal/local/harness"
	"parley/internal/refusal"
)

type connect struct {
	Harness string `arg:"" help:"claude, codex, gemini, opencode, cursor or vscode."`
	Undo    bool   `help:"Take the entry and the hook out again."`
	Yes     bool   `short:"y" help:"Write the changes without asking."`
	DryRun  bool   `help:"Show the changes, and write nothing."`
	beside
}

func (c *connect) Run(ctx context.Context) error {
	h, err := harness.Find(c.Harness)
	if err != nil {
		return err
	}
	if c.Undo {
		if _, done, err := c.carryOut(ctx, "", h.Disconnect); !done {
			return err
		}
		fmt.Printf("%s is not connected in this folder any more. To revoke its sign-in, use the agent's page.\n", h.Title)
		return nil
	}
	// The entry holds no credential, so with --url it can be written before signing in.
	home, login, missing := c.login()
	if c.URL != "" && c.Agent == "" && refusal.Is(missing, refusal.Unauthenticated) {
		login.Server = c.URL
	} else if missing != nil {
		return missing
	}
	plan, done, err := c.carryOut(ctx, login.Server, h.Connect)
	if !done {
		return err
	}
	fmt.Printf("%s is connected in this folder, as session %s.\n%s\n", h.Title, plan.Session, h.SignIn)
	return finishConnecting(ctx, home, login, missing)
}

func finishConnecting(ctx context.Context, home client.Home, login client.Login, missing error) error {
	switch {
	case missing != nil:
		fmt.Println("Mail cannot wake it yet.", missing)
	case !login.IsSaved():
		fmt.Println(`Mail wakes it only while its environment has PARLEY_TOKEN. "parley login" lifts that need.`)
	default:
		say("When it asks for an agent, choose %s: that is whose mail wakes it.", login.Agent)
		return home.Choose(ctx, login, ".")
	}
	return nil
}

// carryOut shows a plan, and applies it if the person agrees.
func (c *connect) carryOut(ctx context.Context, server string, makePlan func(harness.Setup) (harness.Plan, error)) (plan harness.Plan, done bool, err error) {
	setup, err := harness.Here(server, c.Session)
	if err != nil {
		return plan, false, err
	}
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
