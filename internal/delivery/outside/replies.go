package outside

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"parley/internal/core/message"
	"parley/internal/core/task"
	"parley/internal/refusal"
)

// A reply that a brake or a limit has refused is tried again this often.
const brakedWait = 30 * time.Second

var passingRefusals = []refusal.Code{"paused", "over_budget", refusal.RateLimited, refusal.Unavailable, refusal.Unauthenticated, refusal.Suspended}

// reply is something that the agent is to say, with the state that it moves a task to.
type reply struct {
	State string
	Body  string
	Files []message.Upload
	Key   string
	// IsNote marks Parley's word on a failure.
	IsNote bool
}

func note(state, text string) reply {
	return reply{State: state, Body: text, Key: rand.Text(), IsNote: true}
}

// say queues content as replies, of which the last moves the task. Nothing is cut: a long text becomes
// a file, and files that do not fit one message go ahead in others.
func (x *exchange) say(state string, said content, ifEmpty string) {
	body := strings.Join(said.texts, "\n\n")
	if said.isEmpty() {
		body = ifEmpty
	} else if len(body) > message.MaxBodyBytes {
		said.attach("answer.md", body)
		body = "The answer is too long for a message, and is attached as answer.md."
	}
	files := said.files
	for ; len(files) > message.MaxFiles; files = files[message.MaxFiles:] {
		x.Unsent = append(x.Unsent, reply{Files: files[:message.MaxFiles], Key: rand.Text()})
	}
	x.Unsent = append(x.Unsent, reply{State: state, Body: body, Files: files, Key: rand.Text()})
}

// sendReplies sends as any agent does. Each reply is saved with its retry key first, so it is sent once.
func (c *conversation) sendReplies(ctx context.Context, x *exchange, t task.Task) error {
	for len(x.Unsent) > 0 {
		if err := c.save(ctx); err != nil {
			return err
		}
		r := x.Unsent[0]
		err := c.send(ctx, x, t, r)
		refused, isRefused := errors.AsType[*refusal.Error](err)
		switch {
		case err == nil:
			x.Unsent = x.Unsent[1:]
			continue
		case !isRefused:
			return err
		case slices.Contains(passingRefusals, refused.Code):
			return postponed(brakedWait)
		case refused.Code == refusal.TaskEnded || refused.Code == "no_reply_wanted":
			x.Unsent = nil
			continue
		case !r.IsNote:
			x.Unsent = []reply{note(task.Failed, "The outside service answered, but Parley refused the answer. "+refused.Message)}
		case x.Task != uuid.Nil && r.State != "" && r.Body != "": // a change with no words needs no grant and trips no brake
			x.Unsent = []reply{note(r.State, "")}
		default:
			x.Unsent = x.Unsent[1:]
		}
		x.IsDone = x.IsDone || x.Task == uuid.Nil
		if err := noteCall(ctx, c.me, c.me.Address, "It was reached, but Parley refused what it said: "+string(refused.Code)+"."); err != nil {
			return err
		}
	}
	return nil
}

// send asks for access, so that an answer which lacks a grant waits for the owner and is not lost.
func (c *conversation) send(ctx context.Context, x *exchange, t task.Task, r reply) (err error) {
	draft := message.Draft{Body: r.Body, Uploads: r.Files, Key: r.Key, Session: c.session, RequestAccess: true}
	if x.Task == uuid.Nil {
		draft.ReplyTo = x.Message
		_, err = c.relay.Send(ctx, c.me, draft)
	} else {
		draft.ReplyTo = x.Task
		_, err = task.Update(ctx, c.relay, c.me, t, task.Change{State: r.State, Draft: draft})
	}
	return err
}
