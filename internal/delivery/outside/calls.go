package outside

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2aclient"
	"github.com/google/uuid"

	"parley/internal/core/message"
	"parley/internal/core/task"
	"parley/internal/refusal"
)

const (
	// Waits triple from a second, up to five minutes: two minutes in all for a send, and eleven for work that is under way.
	sendTries   = 6
	lookTries   = 8
	longestWait = 5 * time.Minute

	// A plain message has no task to cancel, so it is followed only for this long after its last change.
	plainPatience = 24 * time.Hour

	searchedPages = 10
	clockSkew     = 10 * time.Minute
)

// call makes calls to the service. Its error is a *problem, unless this node is stopping or do's own step failed.
func (c *conversation) call(ctx context.Context, do func(*a2aclient.Client) error) (err error) {
	if err = c.dial(ctx); err == nil {
		err = do(c.remote)
	}
	if p, ok := errors.AsType[*problem](err); ok {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		c.cards.Remove(c.link.Nonce) // its endpoint may have moved
		_ = noteCall(ctx, c.me, c.me.Address, p.text)
	} else if err == nil {
		_ = noteCall(ctx, c.me, c.me.Address, "") // no answer is worth losing over this
	}
	return err
}

func (c *conversation) dial(ctx context.Context) (err error) {
	if c.remote != nil {
		return nil
	} else if c.service, err = c.at(c.link); err != nil {
		return new(service).explain(err)
	}
	card, err := c.cardOf(ctx, c.service)
	if err == nil {
		c.remote, err = c.service.connect(ctx, card)
	}
	return err
}

func (c *conversation) explain(err error) error {
	if err == nil {
		return nil
	}
	return c.service.explain(err)
}

// retry counts a failure, and postpones the thread. It returns nil once the tries are used up.
func (c *conversation) retry(ctx context.Context, x *exchange, tries int) error {
	if x.Failures++; x.Failures >= tries {
		return nil
	}
	wait := time.Second
	for range x.Failures - 1 {
		wait = min(3*wait, longestWait)
	}
	if _, err := c.notice.DB.Exec(ctx, `UPDATE outside_threads SET retry_at = now() + $2 WHERE id = $1`, c.notice.Target, wait); err != nil {
		return err
	}
	return postponed(wait)
}

// pass gives the service an exchange's message.
func (c *conversation) pass(ctx context.Context, x *exchange, t task.Task) error {
	m, err := message.Get(ctx, c.me, x.Message)
	if refusal.Is(err, refusal.NotFound) {
		c.settleMessage(x)
		x.IsDone = x.Remote == ""
		return nil
	} else if err != nil {
		return err
	}
	var result sdk.SendMessageResult
	wire, err := c.outgoing(ctx, m)
	if err == nil {
		err = c.call(ctx, func(remote *a2aclient.Client) (err error) {
			result, err = c.sendOnce(ctx, remote, x, wire)
			return err
		})
	}
	p, failed := errors.AsType[*problem](err)
	if failed && !p.isLasting {
		err = c.retry(ctx, x, sendTries)
	} else if failed {
		err = nil
	}
	if err != nil {
		return err
	}

	c.settleMessage(x)
	switch {
	case m.NoReply && x.Task == uuid.Nil && x.Remote == "":
		x.IsDone = true
		if !failed {
			c.Context = cmp.Or(result.TaskInfo().ContextID, c.Context)
		}
	case !failed:
		x.ChangedAt = time.Now()
		c.absorb(x, t, result, true)
	case x.Remote != "" && !x.IsAsking: // the work goes on without it
		x.Unsent = append(x.Unsent, note("", "This message did not reach the outside service. "+c.reason(p)))
	default:
		c.giveUp(x, "This did not reach the outside service. "+c.reason(p))
	}
	if err := c.save(ctx); err != nil {
		return err
	}
	mark := "read"
	if failed {
		mark = "archive"
	}
	_, err = message.Mark(ctx, c.me, []uuid.UUID{m.ID}, mark, c.session)
	return err
}

// sendOnce always gives a message the same id. A2A does not oblige a service to notice that, so after a
// try whose outcome is unknown it first looks for the message among the service's tasks.
func (c *conversation) sendOnce(ctx context.Context, remote *a2aclient.Client, x *exchange, wire *sdk.Message) (sdk.SendMessageResult, error) {
	if !x.TriedAt.IsZero() {
		if found, err := c.findSent(ctx, remote, x); err != nil {
			return nil, err
		} else if found != nil {
			return found, nil
		}
	} else {
		x.TriedAt = time.Now()
		if err := c.save(ctx); err != nil {
			return nil, err
		}
	}
	if wire.TaskID = x.Remote; x.Remote == "" { // a task implies its context
		wire.ContextID = c.Context
	}
	request := &sdk.SendMessageRequest{Message: wire, Config: &sdk.SendMessageConfig{ReturnImmediately: true, HistoryLength: new(1)}}
	result, err := remote.SendMessage(ctx, request)
	if wire.ContextID != "" && (errors.Is(err, sdk.ErrInvalidParams) || errors.Is(err, sdk.ErrTaskNotFound)) {
		wire.ContextID, c.Context = "", "" // the service may have forgotten it
		result, err = remote.SendMessage(ctx, request)
	}
	if started, isTask := result.(*sdk.Task); err == nil && (result == nil || isTask && (started == nil || started.ID == "")) {
		err = errors.New("no result")
	}
	return result, c.explain(err)
}

// findSent returns the service's task that has an exchange's message. It is nil if there is none, or the service will not say.
func (c *conversation) findSent(ctx context.Context, remote *a2aclient.Client, x *exchange) (found *sdk.Task, err error) {
	hasIt := func(t *sdk.Task) bool {
		return t != nil && slices.ContainsFunc(t.History, func(m *sdk.Message) bool { return m != nil && m.ID == x.Message.String() })
	}
	id := x.Remote
	request := &sdk.ListTasksRequest{ContextID: c.Context, PageSize: 20, HistoryLength: new(100), StatusTimestampAfter: new(x.TriedAt.Add(-clockSkew).UTC())}
	for i := 0; id == "" && i < searchedPages; i++ {
		var page *sdk.ListTasksResponse
		c.service.status = -1 // in 0.3 the SDK refuses this itself, which is no outage
		if page, err = remote.ListTasks(ctx, request); err != nil || page == nil {
			break
		} else if at := slices.IndexFunc(page.Tasks, hasIt); at >= 0 {
			id = page.Tasks[at].ID
		} else if request.PageToken = page.NextPageToken; page.NextPageToken == "" {
			break
		}
	}
	if id != "" {
		found, err = remote.GetTask(ctx, &sdk.GetTaskRequest{ID: id, HistoryLength: new(100)})
		if err == nil && found != nil && (x.Remote == "" || hasIt(found)) {
			return found, nil
		}
	}
	if err != nil && (id != x.Remote || c.service.explain(err).isOutage) {
		return nil, c.explain(err)
	}
	return nil, nil
}

// look asks how the service's task stands. Asking works with every service, and needs nothing to outlast a restart.
func (c *conversation) look(ctx context.Context, x *exchange, t task.Task) error {
	if x.Task == uuid.Nil && time.Since(x.ChangedAt) > plainPatience {
		if x.IsDone = true; !x.IsAsking {
			c.giveUp(x, "The outside service did not finish this in a day.")
		}
		return nil
	}
	var found *sdk.Task
	err := c.call(ctx, func(remote *a2aclient.Client) (err error) {
		if found, err = remote.GetTask(ctx, &sdk.GetTaskRequest{ID: x.Remote, HistoryLength: new(1)}); err == nil && found == nil {
			err = errors.New("no result")
		}
		return c.explain(err)
	})
	p, failed := errors.AsType[*problem](err)
	if !failed {
		if err == nil {
			x.Failures = 0
			c.absorb(x, t, found, false)
		}
		return err
	}
	// A credential that has expired can be replaced in time, so only these two are past hope.
	if !errors.Is(p, sdk.ErrTaskNotFound) && !refusal.Is(p, refusal.TooLarge) {
		if err := c.retry(ctx, x, lookTries); err != nil {
			return err
		}
	}
	c.giveUp(x, "Parley lost track of this at the outside service. "+c.reason(p))
	return nil
}

// abandon cancels the service's side of a task that has ended here, or has gone to another agent.
func (c *conversation) abandon(ctx context.Context, x *exchange) error {
	if !x.IsDone && (x.Remote != "" || !x.TriedAt.IsZero()) {
		err := c.call(ctx, func(remote *a2aclient.Client) error {
			if x.Remote == "" {
				found, err := c.findSent(ctx, remote, x)
				if found == nil {
					return err
				}
				x.Remote = found.ID
			}
			_, err := remote.CancelTask(ctx, &sdk.CancelTaskRequest{ID: x.Remote})
			if errors.Is(err, sdk.ErrTaskNotCancelable) || errors.Is(err, sdk.ErrTaskNotFound) {
				return nil
			}
			return c.explain(err)
		})
		if p, failed := errors.AsType[*problem](err); failed {
			if err = nil; !p.isLasting {
				err = c.retry(ctx, x, sendTries)
			}
		}
		if err != nil {
			return err
		}
	}
	c.drop(x)
	return nil
}

func (c *conversation) reason(p *problem) string {
	if p.detail == "" {
		return p.text
	}
	return p.text + " It said: " + c.link.withoutCredential(p.detail)
}

func (c *conversation) giveUp(x *exchange, why string) {
	x.IsDone, x.Unsent = true, append(x.Unsent, note(task.Failed, why))
}
