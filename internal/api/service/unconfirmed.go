package service

import (
	"context"
	"slices"
	"strings"

	"github.com/google/uuid"

	"parley/internal/api"
	"parley/internal/core/message"
	"parley/internal/input/address"
)

// shown is the parts of a result that list a thread's members.
type shown struct {
	ids        []uuid.UUID
	threads    []*api.Thread
	recipients []recipientIn
}

type recipientIn struct {
	thread uuid.UUID
	*api.Recipient
}

// moveUnconfirmed puts the addresses that another server has only named under "untrusted". Whoever
// begins a thread is confirmed, so it asks nothing about a list with one remote address.
func (c *Call) moveUnconfirmed(ctx context.Context, result any) {
	var s shown
	switch r := result.(type) {
	case api.Receipt:
		s.addRecipients(r.Thread, r.Recipients)
	case api.UpdatedTask:
		if r.Message != nil {
			s.addRecipients(r.Message.Thread, r.Message.Recipients)
		}
	case api.Page:
		s.addMessages(r.Messages)
	case api.ThreadPage:
		s.addMessages(r.Messages)
	case api.ThreadList:
		s.addThreads(r.Threads)
	}
	unconfirmed, err := message.Unconfirmed(ctx, c.Me, s.ids...)
	// A message may have been sent by now, so its receipt must not become an error.
	isUnconfirmed := func(thread uuid.UUID, one string) bool {
		return slices.Contains(unconfirmed[thread], one) || err != nil && address.IsRemote(one)
	}
	for _, t := range s.threads {
		t.Untrusted.Participants = slices.DeleteFunc(slices.Clone(t.Participants), func(one string) bool { return !isUnconfirmed(t.ID, one) })
		t.Participants = slices.DeleteFunc(slices.Clone(t.Participants), func(one string) bool { return isUnconfirmed(t.ID, one) })
	}
	for _, r := range s.recipients {
		if isUnconfirmed(r.thread, r.To) {
			r.Next = strings.NewReplacer(address.Owner(r.To), "that person", "to "+address.HostOf(r.To), "there").Replace(r.Next)
			r.To, r.Untrusted.To = "", r.To
		}
	}
}

func (s *shown) addMessages(messages []api.Message) {
	for _, m := range messages {
		s.addRecipients(m.Thread, m.Recipients)
	}
}

func (s *shown) addRecipients(thread uuid.UUID, recipients []api.Recipient) {
	if countRemote(recipients, func(r api.Recipient) string { return r.To }) > 1 {
		s.ids = append(s.ids, thread)
		for i := range recipients {
			s.recipients = append(s.recipients, recipientIn{thread, &recipients[i]})
		}
	}
}

func (s *shown) addThreads(threads []api.Thread) {
	for i, t := range threads {
		if countRemote(t.Participants, func(one string) string { return one }) > 1 {
			s.ids, s.threads = append(s.ids, t.ID), append(s.threads, &threads[i])
		}
	}
}

func countRemote[T any](items []T, addressOf func(T) string) (count int) {
	for _, item := range items {
		if address.IsRemote(addressOf(item)) {
			count++
		}
	}
	return count
}
