package client

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"slices"
	"time"

	"parley/internal/refusal"
)

const (
	largestPage = 100
	resendTime  = 15 * time.Second
)

// Identity is what whoami says.
type Identity struct {
	Address string
	Session struct{ Number int }
	Unread  int
}

// Whoami also notes that the session is present.
func (c *Client) Whoami(ctx context.Context) (me Identity, err error) {
	err = c.Call(ctx, "whoami", Args{}, &me)
	return me, err
}

// Recipient says where a message stands with one of those that it was for.
type Recipient struct{ To, Outcome, State, Next string }

// Attachment describes a file of a message.
type Attachment struct {
	ID, Name, Type string
	Size           int
}

// Letter is a message as the tools give it. It encodes to the same JSON again, whatever that held.
type Letter struct {
	ID, Thread, Project string
	SentAt              time.Time `json:"sent_at"`
	ReplyTo             string    `json:"reply_to"`
	NoReply             bool      `json:"no_reply"`
	Label               struct {
		Author, Kind, Relation string
		SpeaksFor              string `json:"speaks_for"`
		Session                int
		Approved, Edited       bool
	}
	SafetyFlags   []string `json:"safety_flags"`
	Task          string
	TaskState     string `json:"task_state"`
	TaskStep      int    `json:"task_step"`
	State, Review string
	Recipients    []Recipient
	Truncated     bool
	Untrusted     struct {
		Subject, Body string
		RejectReason  string `json:"reject_reason"`
		Attachments   []Attachment
	}

	fields map[string]any
}

// UnmarshalJSON keeps every field.
func (l *Letter) UnmarshalJSON(data []byte) error {
	type plain Letter
	if err := json.Unmarshal(data, (*plain)(l)); err != nil {
		return err
	}
	return json.Unmarshal(data, &l.fields)
}

// MarshalJSON gives back what the server sent.
func (l Letter) MarshalJSON() ([]byte, error) { return json.Marshal(l.fields) }

// Page is part of a list of messages.
type Page struct {
	Messages []Letter `json:"messages"`
	Cursor   string   `json:"cursor,omitempty"`
	More     bool     `json:"more"`
	Before   string   `json:"before,omitempty"`
	Paused   bool     `json:"paused,omitempty"`
}

// List calls a tool that gives a page of messages, and fetches the rest of any body that is cut short.
func (c *Client) List(ctx context.Context, tool string, args Args) (page Page, err error) {
	if err := c.Call(ctx, tool, args, &page); err != nil {
		return page, err
	}
	for i := range page.Messages {
		l := &page.Messages[i]
		if untrusted, ok := l.fields["untrusted"].(map[string]any); ok && l.Truncated {
			body, err := c.Download(ctx, l.ID)
			if err != nil {
				return page, err
			}
			l.Untrusted.Body, l.Truncated, untrusted["body"] = string(body), false, string(body)
			delete(l.fields, "truncated")
		}
	}
	return page, nil
}

// WholeThread reads a thread from its end back to its start, and returns it oldest first.
func (c *Client) WholeThread(ctx context.Context, thread string) (whole Page, err error) {
	seen := map[string]bool{}
	var pages [][]Letter
	for args := (Args{"thread": thread, "limit": largestPage}); ; {
		page, err := c.List(ctx, "read_thread", args)
		if err != nil {
			return whole, err
		}
		// The first page starts with the opening message, which comes again in its place.
		from := max(0, slices.IndexFunc(page.Messages, func(l Letter) bool { return l.ID == page.Before }))
		pages, whole.Paused = append(pages, page.Messages[from:]), page.Paused
		if !page.More || seen[page.Before] {
			break
		}
		seen[page.Before], args["before"] = true, page.Before
	}
	slices.Reverse(pages)
	whole.Messages = append([]Letter{}, slices.Concat(pages...)...)
	return whole, nil
}

// MarkRead marks messages as read.
func (c *Client) MarkRead(ctx context.Context, letters []Letter) error {
	for batch := range slices.Chunk(letters, largestPage) {
		ids := make([]string, len(batch))
		for i, l := range batch {
			ids[i] = l.ID
		}
		if err := c.Call(ctx, "mark_messages", Args{"ids": ids, "as": "read"}, &struct{}{}); err != nil {
			return err
		}
	}
	return nil
}

type filePage struct {
	More       bool
	NextOffset int `json:"next_offset"`
	Untrusted  struct {
		Text   string
		Base64 []byte
	}
	image []byte
}

// Download returns all of an attachment, or of a message's body.
func (c *Client) Download(ctx context.Context, id string) (content []byte, err error) {
	for offset := 0; ; {
		var page filePage
		if err := c.Call(ctx, "read_attachment", Args{"id": id, "offset": offset}, &page); err != nil {
			return nil, err
		}
		content = append(append(append(content, page.Untrusted.Text...), page.Untrusted.Base64...), page.image...)
		if !page.More || page.NextOffset <= offset {
			return content, nil
		}
		offset = page.NextOffset
	}
}

// Send posts a message, and tries again for a while if the server is away or its answer is lost.
// Every attempt has the same key, so the message is stored once.
func (c *Client) Send(ctx context.Context, args Args) (receipt json.RawMessage, err error) {
	if args["key"] == nil {
		args["key"] = rand.Text()
	}
	err = c.Call(ctx, "post_message", args, &receipt)
	var spacing backoff
	for deadline := time.Now().Add(resendTime); mayPass(err) && time.Now().Before(deadline) && spacing.pause(ctx); {
		err = c.Call(ctx, "post_message", args, &receipt)
	}
	if mayPass(err) {
		err = refusal.From(ctx, err).Then("To be sure that it is sent only once, try again with --key %s.", args["key"])
	}
	return receipt, err
}
