package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"

	"parley/internal/api"
	"parley/internal/local/client"
	"parley/internal/refusal"
)

const (
	longestSavedName = 100
	longestShown     = 10 << 20
)

var unsafeInName = regexp.MustCompile(`[^\p{L}\p{N}._-]+`)

type read struct {
	ID         string `arg:"" optional:"" name:"thread" help:"The thread to print. All of it, unless a flag narrows that."`
	Thread     string `help:"The thread, as a flag." placeholder:"ID"`
	Before     string `help:"One page, before this message." placeholder:"ID"`
	After      string `help:"One page, after this message." placeholder:"ID"`
	Limit      int    `help:"One page of at most this many messages (up to 100)." placeholder:"N"`
	MarkRead   bool   `help:"Mark the messages read once they are printed."`
	Save       string `help:"Save the messages' attachments in this folder." placeholder:"DIR"`
	Attachment string `help:"Print this attachment instead of a thread." placeholder:"ID"`
	listing
}

func (c *read) Run(ctx context.Context) error {
	thread := cmp.Or(c.ID, c.Thread)
	if (thread == "") == (c.Attachment == "") {
		return errors.New("name either a thread or an --attachment")
	}
	return c.with(func(parley *client.Client) (err error) {
		if c.Attachment != "" {
			return printAttachment(ctx, parley, c.Attachment)
		}
		var page client.Page
		if args := given(client.Args{"thread": thread, "before": c.Before, "after": c.After, "limit": c.Limit}); len(args) > 1 {
			page, err = parley.List(ctx, "read_thread", args)
		} else {
			page, err = parley.WholeThread(ctx, thread)
		}
		if err != nil {
			return err
		}
		onwards := "--before " + page.Before
		if c.After != "" && len(page.Messages) > 0 {
			onwards = "--after " + page.Messages[len(page.Messages)-1].ID.String()
		}
		if err := c.show(page, "No messages.", onwards); err != nil {
			return err
		}
		if c.Save != "" {
			err = saveAttachments(ctx, parley, page.Messages, c.Save)
		}
		if err == nil && c.MarkRead {
			err = parley.MarkRead(ctx, page.Messages)
		}
		return err
	})
}

// A file or a pipe gets the exact bytes.
func printAttachment(ctx context.Context, parley *client.Client, id string) error {
	bar := &transferBar{what: "Downloading"}
	defer bar.close()
	content, err := parley.Download(ctx, id, bar.show)
	if err != nil {
		return err
	}
	defer content.Close()
	if !isTerminal(os.Stdout) {
		_, err = io.Copy(os.Stdout, content)
		return err
	}
	text, err := io.ReadAll(io.LimitReader(content, longestShown+1))
	if bar.close(); err != nil {
		return err
	} else if len(text) > longestShown {
		return refusal.New(refusal.TooLarge, "This attachment is too long for a terminal.").Then("Save it, by adding: > FILE")
	}
	quote(string(text))
	return nil
}

func saveAttachments(ctx context.Context, parley *client.Client, letters []api.Message, folder string) error {
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	root, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, letter := range letters {
		for _, file := range letter.Untrusted.Attachments {
			if err := saveAttachment(ctx, parley, file, root); err != nil {
				return err
			}
			fmt.Fprintln(os.Stderr, "Saved", savedName(file))
		}
	}
	return nil
}

// saveAttachment gives the file its name only once it is whole.
func saveAttachment(ctx context.Context, parley *client.Client, file api.Attachment, root *os.Root) error {
	bar := &transferBar{what: "Saving " + file.Name}
	defer bar.close()
	content, err := parley.Download(ctx, file.ID.String(), bar.show)
	if err != nil {
		return err
	}
	defer content.Close()
	draft := "." + file.ID.String() + ".part"
	out, err := root.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, content)
	if err = errors.Join(err, out.Close()); err != nil {
		return errors.Join(err, root.Remove(draft))
	}
	return root.Rename(draft, savedName(file))
}

// savedName starts with the attachment's id, so that a sender can neither replace a file nor plant
// one that a tool reads by its name.
func savedName(file api.Attachment) string {
	name := unsafeInName.ReplaceAllString(file.Name, "_")
	return file.ID.String() + "-" + strings.ToValidUTF8(name[max(0, len(name)-longestSavedName):], "")
}
