package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"parley/internal/api"
	"parley/internal/core/message"
	"parley/internal/input/plaintext"
	"parley/internal/local/client"
	"parley/internal/refusal"
)

const byteOrderMark = "\ufeff"

type send struct {
	To            []string `help:"Start a thread with these recipients." placeholder:"@WHO"`
	Project       string   `help:"Start a thread in this project." placeholder:"OWNER/NAME"`
	Thread        string   `help:"Continue this thread." placeholder:"ID"`
	ReplyTo       string   `help:"Answer this message, and mark it read." placeholder:"ID"`
	Subject       string   `help:"The subject of a new thread."`
	Attach        []string `help:"Attach this file. It can be repeated." placeholder:"FILE" sep:"none"`
	NoReply       bool     `help:"It needs no answer, and wakes nobody."`
	Task          bool     `help:"Open a task for the one agent that it goes to or mentions, or else for every speaking seat of its project."`
	RequestAccess bool     `help:"If the agent lacks a grant, ask its owner."`
	Key           string   `help:"A repeat with the same key is sent once. By default each run has its own."`
	JSON          bool     `help:"Print the result as JSON."`
	beside
}

func (c *send) Run(ctx context.Context) error {
	if len(c.To) == 0 && c.Project+c.Thread+c.ReplyTo == "" {
		return refusal.New(refusal.Invalid, "The message is for nobody.").Then("Give --to, --project, --thread or --reply-to.")
	}
	return c.with(func(parley *client.Client) error {
		files, err := openAttachments(c.Attach)
		if err != nil {
			return err
		}
		defer files.close()
		args, err := c.arguments(ctx)
		if err != nil {
			return err
		}
		result, err := files.send(ctx, parley, api.PostMessage.Name, args)
		if err != nil {
			return err
		}
		return showResult(result, c.JSON, showReceipt)
	})
}

func showReceipt(receipt api.Receipt) {
	say("%s", strings.TrimSpace(fmt.Sprintf("Message %s is %s, in thread %s. %s", receipt.ID, receipt.State, receipt.Thread, receipt.Next)))
	showRecipients(receipt.Recipients)
	for _, unreached := range receipt.Unreached {
		say("The mention of %s reaches nobody. %s", unreached.Mention, unreached.Why)
	}
	if receipt.MoreUnreached > 0 {
		say("Further mentions that reach nobody: %d.", receipt.MoreUnreached)
	}
	if receipt.TurnsLeft != nil {
		say("Turns left before this thread pauses for a person: %d.", *receipt.TurnsLeft)
	}
}

// Text is checked here as well as on the server, because JSON would replace what is not UTF-8.
func (c *send) arguments(ctx context.Context) (args client.Args, err error) {
	if c.Subject, err = plaintext.Line("subject", c.Subject, message.MaxSubjectChars); err != nil {
		return nil, err
	}
	args = given(client.Args{
		"project": c.Project, "thread": c.Thread, "reply_to": c.ReplyTo, "subject": c.Subject,
		"no_reply": c.NoReply, "task": c.Task, "request_access": c.RequestAccess, "key": strings.TrimSpace(c.Key),
	})
	if len(c.To) > 0 {
		args["to"] = c.To
	}
	args["body"], err = readBody(ctx)
	return args, err
}

func readBody(ctx context.Context) (string, error) {
	if isTerminal(os.Stdin) {
		fmt.Fprintln(os.Stderr, "Type the message, then Ctrl-D on a line of its own (on Windows, Ctrl-Z and Enter).")
	}
	content, err := interruptibly(ctx, func() ([]byte, error) {
		return io.ReadAll(io.LimitReader(os.Stdin, int64(message.MaxBodyBytes+len(byteOrderMark)+1)))
	})
	if err != nil {
		return "", err
	}
	body := strings.TrimPrefix(string(content), byteOrderMark)
	if len(body) > message.MaxBodyBytes {
		return "", refusal.New(refusal.TooLarge, "The body is longer than the limit of %d KiB.", message.MaxBodyBytes>>10).Then("Send it with --attach.")
	}
	return body, plaintext.Block("body", body, message.MaxBodyBytes)
}
