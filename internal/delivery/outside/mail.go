package outside

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/google/uuid"

	"parley/internal/core/message"
	"parley/internal/core/task"
	"parley/internal/refusal"
)

const rememberedMessages = 100

// takeMail returns the exchange in which the thread's next unread message is to be passed on, if it is.
func (c *conversation) takeMail(ctx context.Context) (x *exchange, hasMore bool, err error) {
	page, err := c.relay.Inbox(ctx, c.me, message.InboxQuery{Folder: "inbox", Thread: c.thread, Session: c.session, Size: message.Size{Messages: 1}})
	if refusal.Is(err, refusal.NotFound) || err == nil && len(page.Messages) == 0 {
		return nil, false, nil
	} else if err != nil {
		return nil, false, err
	}
	m := page.Messages[0]
	var t task.Task
	if m.Task != uuid.Nil {
		if t, err = task.Get(ctx, c.me, m.Task); err != nil {
			return nil, false, err
		}
	}
	if x = c.exchangeFor(m, t); x == nil {
		return nil, page.More, c.setAside(ctx, m, t)
	}
	if !slices.Contains(c.Exchanges, x) {
		c.Exchanges = append(c.Exchanges, x)
	}
	x.Message, x.IsSending, x.TriedAt, x.Failures, x.Doubt = m.ID, true, time.Time{}, 0, ""
	return x, page.More, nil
}

func (c *conversation) works(t task.Task) bool { return t.IsOpen && t.Worker == c.me.Address }

// exchangeFor is nil for what is not for the service: news of the agent's own messages, what the service
// has had, a canceled task's messages, and a task that is not this agent's by name.
func (c *conversation) exchangeFor(m message.Message, t task.Task) *exchange {
	isOpening := m.Task == m.ID
	ofTask := c.find(func(x *exchange) bool { return x.Task == m.Task && c.works(t) })
	switch {
	case isOpening && c.works(t) && ofTask == nil:
		return &exchange{Task: m.Task}
	case isOpening || m.Label.Author == c.me.Address || t.State == task.Canceled || slices.Contains(c.Passed, m.ID):
		return nil
	case ofTask != nil && !ofTask.IsDone:
		return ofTask
	}
	if asking := c.find(func(x *exchange) bool { return x.Task == uuid.Nil && x.IsAsking }); asking != nil {
		return asking
	}
	return &exchange{}
}

func (c *conversation) find(matches func(*exchange) bool) *exchange {
	if at := slices.IndexFunc(c.Exchanges, matches); at >= 0 {
		return c.Exchanges[at]
	}
	return nil
}

// setAside archives a message, which unlike reading it tells its sender nothing untrue. A service
// cannot try again as a model would, so a task whose answer a person has turned down fails.
func (c *conversation) setAside(ctx context.Context, m message.Message, t task.Task) error {
	if m.Label.Author == c.me.Address && c.works(t) && (m.State == "rejected" || m.Wake == "declined") {
		if _, err := task.Update(ctx, c.relay, c.me, t, task.Change{State: task.Failed, Draft: message.Draft{Session: c.session}}); err != nil {
			return err
		} else if err := again(ctx, c.notice, 0); err != nil { // to cancel the service's task
			return err
		}
	}
	moved, err := message.Mark(ctx, c.me, []uuid.UUID{m.ID}, "archive", c.session)
	if err == nil && len(moved) == 0 {
		return errors.New("a message did not leave the inbox") // which must not become a busy loop
	}
	return err
}

// settleMessage notes that an exchange's message needs no more passing on.
func (c *conversation) settleMessage(x *exchange) {
	x.IsSending, x.TriedAt, x.Failures, x.Doubt = false, time.Time{}, 0, ""
	c.Passed = append(c.Passed[max(0, len(c.Passed)+1-rememberedMessages):], x.Message)
}
