package service

import (
	"cmp"
	"context"
	"time"

	"parley/internal/api"
	"parley/internal/core/message"
	"parley/internal/core/search"
)

const previewChars = 120

func (c *Call) checkInbox(ctx context.Context, args api.CheckInboxArgs) (api.Page, error) {
	session, err := c.Session(ctx, args.InSession)
	if err != nil {
		return api.Page{}, err
	}
	page, err := c.Relay.Inbox(ctx, c.Me, message.InboxQuery{
		Folder: cmp.Or(args.Folder, "inbox"), Thread: args.Thread, After: args.After, Session: session,
		Size: sizeOf(args.Limited), Wait: waitOf(args.Waiting),
	})
	return c.page(page), err
}

func (c *Call) readThread(ctx context.Context, args api.ReadThreadArgs) (api.ThreadPage, error) {
	page, err := message.ReadThread(ctx, c.Me, message.ThreadQuery{
		Thread: args.Thread, Before: args.Before, After: args.After, Size: sizeOf(args.Limited), WithOpening: true,
	})
	return api.ThreadPage{Messages: c.messages(page.Messages), More: page.More, Before: page.Earlier, Paused: page.Thread.Paused}, err
}

func (c *Call) searchMessages(ctx context.Context, args api.SearchMessagesArgs) (api.Page, error) {
	words, err := search.ParseQuery(args.Query)
	if err != nil {
		return api.Page{}, err
	}
	page, err := c.Relay.Search(ctx, c.Me, message.SearchQuery{Words: words, Thread: args.Thread, After: args.After, Size: sizeOf(args.Limited)})
	return c.page(page), err
}

func (c *Call) markMessages(ctx context.Context, args api.MarkMessagesArgs) (api.Marked, error) {
	session, err := c.Session(ctx, args.InSession)
	if err != nil {
		return api.Marked{}, err
	}
	changed, err := message.Mark(ctx, c.Me, args.IDs, args.As, session)
	return api.Marked{As: args.As, Changed: changed}, err
}

func (c *Call) listThreads(ctx context.Context, args api.ListThreadsArgs) (api.ThreadList, error) {
	list, err := message.ListThreads(ctx, c.Me, message.ListQuery{Project: args.Project, After: args.After, Limit: args.Limit})
	result := api.ThreadList{Cursor: list.Cursor, More: list.More}
	chars := 0
	for i, summary := range list.Threads {
		thread := threadOf(summary)
		if chars += threadChars(thread); chars > resultChars && i > 0 {
			result.Cursor, result.More = list.Threads[i-1].Cursor(), true
			break
		}
		result.Threads = append(result.Threads, thread)
	}
	return result, err
}

func threadOf(s message.Summary) api.Thread {
	return api.Thread{
		ID: s.ID, Project: s.Project, Participants: s.Parties, Paused: s.Paused, Unread: s.Unread,
		ActiveAt: s.ActiveAt.Truncate(time.Second), Label: s.Last.Label, SafetyFlags: s.Last.SafetyFlags, SubjectBy: s.Last.SubjectBy,
		Untrusted: api.ThreadText{Subject: s.Last.Subject, Preview: leading(s.Last.Body, previewChars)},
	}
}

func threadChars(t api.Thread) int {
	chars := 400 + previewChars + message.JSONChars(t.Untrusted.Subject)
	for _, address := range t.Participants {
		chars += len(address) + len(`"",`)
	}
	return chars
}
