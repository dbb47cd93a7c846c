package outside

import (
	"cmp"
	"context"
	"errors"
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

	outcome := "did not reach the outside service. "
	if x.Doubt != "" {
		outcome = "may have reached the outside service, so it was not sent again. "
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
		x.Unsent = append(x.Unsent, note("", "This message "+outcome+c.reason(p)))
	default:
		c.giveUp(x, "This "+outcome+c.reason(p))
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
				found, _, err := c.findSent(ctx, remote, x)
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
