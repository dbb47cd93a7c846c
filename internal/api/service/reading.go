package service

import (
	"cmp"
	"context"
	"time"

	"github.com/google/uuid"

	"parley/internal/api"
	"parley/internal/core/message"
	"parley/internal/core/search"
	"parley/internal/refusal"
)

const (
	previewChars = 120
	listedMarks  = 100
)

func (c *Call) checkInbox(ctx context.Context, args api.CheckInboxArgs) (api.Page, error) {
	session, err := c.Session(ctx, args.InSession)
	if err != nil {
		return api.Page{}, err
	}
	page, err := byAnyID(ctx, c, args.Thread, threadID, func(thread uuid.UUID) (message.Page, error) {
		return c.Relay.Inbox(ctx, c.Me, message.InboxQuery{
			Folder: cmp.Or(args.Folder, "inbox"), Thread: thread, After: args.After, Session: session,
			Size: sizeOf(args.Limited), Wait: waitOf(args.Waiting),
		})
	})
	return c.page(page), err
}

func (c *Call) readThread(ctx context.Context, args api.ReadThreadArgs) (api.ThreadPage, error) {
	page, err := byAnyID(ctx, c, args.Thread, threadID, func(thread uuid.UUID) (message.ThreadPage, error) {
		return message.ReadThread(ctx, c.Me, message.ThreadQuery{
			Thread: thread, Before: args.Before, After: args.After, Size: sizeOf(args.Limited), WithOpening: true,
		})
	})
	return api.ThreadPage{Messages: c.messages(page.Messages), More: page.More, Before: page.Earlier, Paused: page.Thread.Paused}, err
}

func (c *Call) searchMessages(ctx context.Context, args api.SearchMessagesArgs) (api.Page, error) {
	words, err := search.ParseQuery(args.Query)
	if err != nil {
		return api.Page{}, err
	}
	page, err := byAnyID(ctx, c, args.Thread, threadID, func(thread uuid.UUID) (message.Page, error) {
		return c.Relay.Search(ctx, c.Me, message.SearchQuery{
			Words: words, SearchFilters: message.SearchFilters{From: args.From, Project: args.Project, Pinned: args.Pinned},
			Thread: thread, After: args.After, Size: sizeOf(args.Limited),
		})
	})
	return c.page(page), err
}

// byAnyID calls use with id. Models often give a message's id for its thread's or its task's, so if
// nothing has that id and a message has, it calls use again with what that message belongs to.
func byAnyID[T any](ctx context.Context, c *Call, id uuid.UUID, belongsTo func(message.Message) uuid.UUID, use func(uuid.UUID) (T, error)) (T, error) {
	result, err := use(id)
	if id != uuid.Nil && refusal.Is(err, refusal.NotFound) {
		if m, missing := message.Get(ctx, c.Me, id); missing == nil {
			return use(belongsTo(m))
		}
	}
	return result, err
}

func threadID(m message.Message) uuid.UUID { return m.Thread }

func (c *Call) markMessages(ctx context.Context, args api.MarkMessagesArgs) (api.Marked, error) {
	session, err := c.Session(ctx, args.InSession)
	if err != nil {
		return api.Marked{}, err
	}
	changed, err := message.Mark(ctx, c.Me, args.IDs, args.As, session)
	return api.Marked{As: args.As, Changed: changed[:min(len(changed), listedMarks)], Count: len(changed)}, err
}

func (c *Call) listThreads(ctx context.Context, args api.ListThreadsArgs) (api.ThreadList, error) {
	if args.TaskState != "" {
		return c.listTasks(ctx, args)
	}
	list, err := message.ListThreads(ctx, c.Me, message.ListQuery{Project: args.Project, After: args.After, Limit: args.Limit})
	result := api.ThreadList{Cursor: list.Cursor, More: list.More}
	for _, summary := range list.Threads {
		result.Threads = append(result.Threads, threadOf(summary))
	}
	if kept, isCut := within(new(budget(listBytes)), result.Threads); isCut {
		result.Threads, result.Cursor, result.More = kept, list.Threads[len(kept)-1].Cursor(), true
	}
	return result, err
}

func threadOf(s message.Summary) api.Thread {
	thread := api.Thread{
		ID: s.ID, Project: s.Project, Participants: s.Parties, Paused: s.Paused, Unread: s.Unread,
		ActiveAt: s.ActiveAt.Truncate(time.Second), Label: s.Last.Label, SafetyFlags: s.Last.SafetyFlags, SubjectBy: s.Last.SubjectBy,
		Untrusted: api.ThreadText{Subject: s.Last.Subject, Preview: firstChars(s.Last.Body, previewChars)},
	}
	if s.Task != nil {
		thread.Task, thread.TaskState, thread.Worker = s.Task.ID, s.Task.State, s.Task.Worker
	}
	return thread
}
