package client

import (
	"context"
	"crypto/rand"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"parley/internal/api"
	"parley/internal/refusal"
)

const (
	largestPage = 100
	resendTime  = 15 * time.Second
)

// Identity is what whoami says.
type Identity = api.Identity

// Whoami also notes that the session is present.
func (c *Client) Whoami(ctx context.Context) (me Identity, err error) {
	err = c.Call(ctx, "whoami", Args{}, &me)
	return me, err
}

// List calls a tool that gives a page of messages, and fetches the rest of any body that is cut short.
func (c *Client) List(ctx context.Context, tool string, args Args) (page Page, err error) {
	if err := c.Call(ctx, tool, args, &page); err != nil {
		return page, err
	}
	for i := range page.Messages {
		if m := &page.Messages[i]; m.Truncated {
			body, err := c.wholeBody(ctx, m.ID.String())
			if err != nil {
				return page, err
			}
			m.Untrusted.Body, m.Truncated = body, false
		}
	}
	return page, nil
}

// WholeThread reads a thread from its end back to its start, and returns it oldest first.
func (c *Client) WholeThread(ctx context.Context, thread string) (whole Page, err error) {
	seen := map[string]bool{}
	var pages [][]api.Message
	for args := (Args{"thread": thread, "limit": largestPage}); ; {
		page, err := c.List(ctx, "read_thread", args)
		if err != nil {
			return whole, err
		}
		// The first page starts with the opening message, which comes again in its place.
		from := max(0, slices.IndexFunc(page.Messages, func(m api.Message) bool { return m.ID.String() == page.Before }))
		pages, whole.Paused = append(pages, page.Messages[from:]), page.Paused
		whole.given = append(whole.given, page.given...)
		if !page.More || seen[page.Before] {
			break
		}
		seen[page.Before], args["before"] = true, page.Before
	}
	slices.Reverse(pages)
	whole.Messages = append([]api.Message{}, slices.Concat(pages...)...)
	return whole, nil
}

// MarkRead marks messages as read.
func (c *Client) MarkRead(ctx context.Context, letters []api.Message) error {
	for batch := range slices.Chunk(letters, largestPage) {
		ids := make([]string, len(batch))
		for i, l := range batch {
			ids[i] = l.ID.String()
		}
		if err := c.Call(ctx, "mark_messages", Args{"ids": ids, "as": "read"}, &struct{}{}); err != nil {
			return err
		}
	}
	return nil
}

// wholeBody pages through the body of a message.
func (c *Client) wholeBody(ctx context.Context, id string) (body string, err error) {
	for offset := 0; ; {
		var page api.AttachmentPage
		if err := c.Call(ctx, "read_attachment", Args{"id": id, "offset": offset}, &page); err != nil {
			return "", err
		}
		if page.Untrusted.Text == nil {
			return "", refusal.NoSuch("message")
		}
		if body += *page.Untrusted.Text; !page.More || page.NextOffset <= offset {
			return body, nil
		}
		offset = page.NextOffset
	}
}

// CallOnce calls a tool that takes a key, and tries again for a while if the server is away or its answer
// is lost. Every attempt has the same key, so the message is stored once.
func (c *Client) CallOnce(ctx context.Context, tool string, args Args) (result jsontext.Value, err error) {
	if args["key"] == nil {
		args["key"] = rand.Text()
	}
	var spacing backoff
	mayBeStored := false
	for deadline := time.Now().Add(resendTime); ; {
		err = c.Call(ctx, tool, args, &result)
		mayBeStored = mayBeStored || refusal.Is(err, refusal.Unavailable)
		if !mayPass(err) || time.Now().After(deadline) || !spacing.pause(ctx) {
			break
		}
	}
	if mayBeStored && isWorthWaitingOut(err) {
		err = refusal.From(ctx, err).Then("To be sure that it is sent only once, try again with --key %s.", args["key"])
	}
	return result, err
}
