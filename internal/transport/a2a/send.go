package a2a

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"strings"
	"time"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/google/uuid"

	"parley/internal/api"
	"parley/internal/core/message"
	"parley/internal/core/task"
	"parley/internal/input/address"
	"parley/internal/refusal"
)

func (handler) SendMessage(ctx context.Context, request *sdk.SendMessageRequest) (sdk.SendMessageResult, error) {
	return answer(ctx, func(e *exchange) (sdk.SendMessageResult, error) {
		sent, historyLength, err := e.send(ctx, request)
		// A person may take hours, so a message that waits for one does not block.
		if err != nil || request.Config != nil && request.Config.ReturnImmediately || sent.isWaiting || sent.needsCaller() {
			return sent.wire, err
		}
		if err := e.await(ctx, sent.Task); err != nil {
			return nil, err
		}
		sent, err = e.view(historyLength).task(ctx, sent.ID)
		sayUnkept(sent.wire, request)
		return sent.wire, err
	})
}

func (handler) SendStreamingMessage(ctx context.Context, request *sdk.SendMessageRequest) iter.Seq2[sdk.Event, error] {
	return stream(ctx, true, func(e *exchange) (shownTask, error) {
		sent, _, err := e.send(ctx, request)
		return sent, err
	})
}

// SubscribeToTask follows a task to its end, except in 0.3, where a request for input is a final event.
func (handler) SubscribeToTask(ctx context.Context, request *sdk.SubscribeToTaskRequest) iter.Seq2[sdk.Event, error] {
	return stream(ctx, exchangeIn(ctx).version != sdk.Version, func(e *exchange) (shownTask, error) {
		t, err := e.task(ctx, request.ID)
		if err != nil {
			return shownTask{}, err
		} else if !t.IsOpen {
			return shownTask{}, refusal.New(refusal.TaskEnded, "This task has ended as %s.", t.State).Then("Get it instead.")
		}
		return e.view(maxMessages).task(ctx, t.ID)
	})
}

// stream yields the task that start returns, and then its steps.
func stream(ctx context.Context, endsForInput bool, start func(*exchange) (shownTask, error)) iter.Seq2[sdk.Event, error] {
	e := exchangeIn(ctx)
	t, err := answer(ctx, start)
	if err != nil && e.opensStreamFirst {
		e.Replace(cmp.Or(e.refused.Load(), refusal.New(refusal.Invalid, "%s", err)))
	}
	return func(yield func(sdk.Event, error) bool) {
		if err != nil {
			yield(nil, err)
			return
		} else if !yield(t.wire, nil) || !t.IsOpen || endsForInput && t.needsCaller() {
			return
		}
		for step, err := range task.Follow(ctx, e.transport.Hub, e.me, t.Task) {
			var events []sdk.Event
			if err == nil {
				events, err = e.view(0).events(ctx, t.Task, step)
			}
			if err != nil {
				yield(nil, e.translate(err))
				return
			}
			for _, event := range events {
				if !yield(event, nil) {
					return
				}
			}
			if endsForInput && step.State == task.InputRequired {
				return
			}
		}
	}
}

// send opens a task or adds to one. It returns the task, and how much history the caller wants.
func (e *exchange) send(ctx context.Context, request *sdk.SendMessageRequest) (sent shownTask, historyLength int, err error) {
	config := request.Config
	if config == nil {
		config = &sdk.SendMessageConfig{}
	}
	v, err := e.viewOf(config.HistoryLength, maxMessages)
	if err != nil {
		return sent, 0, err
	}
	draft, err := e.draftOf(ctx, request)
	if err != nil {
		return sent, 0, err
	}
	var push task.Push
	if config.PushConfig != nil {
		if push, err = e.pushFrom(config.PushConfig); err != nil {
			return sent, 0, err
		}
		id, _ := message.ParseID("task", string(request.Message.TaskID)) // a new task has none, and add refuses a bad one
		if err = task.CheckPush(ctx, e.me, id, push); err != nil {
			return sent, 0, err
		}
	}

	if request.Message.TaskID == "" {
		sent, err = e.open(ctx, draft, v)
	} else {
		sent, err = e.add(ctx, request.Message.TaskID, draft, v)
	}
	if err == nil && config.PushConfig != nil {
		err = e.pushAfterSend(ctx, sent.ID, push)
	}
	sayUnkept(sent.wire, request)
	return sent, v.historyLength, err
}

// pushAfterSend is refused only if another request has used the room since the check. It then owns
// up to the message, so that the caller does not send another.
func (e *exchange) pushAfterSend(ctx context.Context, id uuid.UUID, push task.Push) error {
	err := task.SetPush(ctx, e.me, id, push)
	if err == nil {
		return nil
	}
	refused := *refusal.From(ctx, err)
	refused.Message = fmt.Sprintf("The message was sent, in task %s, but its push notifications were not set up. %s", id, refused.Message)
	return &refused
}

var errNoContext = refusal.New(refusal.Invalid, "There is no such context.").
	Then("Leave contextId out to start one, or use one that this endpoint gave you.")

func (e *exchange) open(ctx context.Context, draft message.Draft, v *view) (shownTask, error) {
	draft.TaskState, draft.Worker = task.Submitted, e.agent
	receipt, err := e.transport.Relay.Send(ctx, e.me, draft)
	if refusal.Is(err, refusal.NotFound) {
		return shownTask{}, errNoContext
	} else if err != nil {
		return shownTask{}, message.WithoutUnconfirmed(ctx, e.me, err, draft.Thread)
	}
	if receipt.IsRepeat || len(draft.Uploads) > 0 || len(receipt.Recipients) != 1 || receipt.Recipients[0].Outcome != "delivered" || receipt.Recipients[0].To != e.agent {
		return v.task(ctx, receipt.Task)
	}
	// The usual case needs no second query: all that there is to say is in hand.
	t := task.Task{Task: api.Task{ID: receipt.Task, Thread: receipt.Thread, State: task.Submitted, ChangedAt: time.Now()}, IsOpen: true}
	wire := bare(t)
	if v.historyLength > 0 {
		wire.History = []*sdk.Message{messageIn(t, draft.Key, sdk.MessageRoleUser, untrustedPart(sdk.Text(draft.Body)))}
		wire.History[0].Metadata = marked(map[string]any{})
	}
	return shownTask{Task: t, wire: wire}, nil
}

func (e *exchange) add(ctx context.Context, id sdk.TaskID, draft message.Draft, v *view) (shownTask, error) {
	t, err := e.task(ctx, id)
	if err != nil {
		return shownTask{}, err
	} else if draft.To == nil && draft.Thread != t.Thread {
		return shownTask{}, refusal.New(refusal.Invalid, "That task is in another context.").Then("Give taskId alone.")
	}
	draft.To = nil
	if _, err := task.Update(ctx, e.transport.Relay, e.me, t, task.Change{Draft: draft}); err != nil {
		return shownTask{}, message.WithoutUnconfirmed(ctx, e.me, err, t.Thread)
	}
	return v.task(ctx, t.ID)
}

// draftOf reads a request's message. Two of Parley's options have no place in A2A, and come in its metadata.
func (e *exchange) draftOf(ctx context.Context, request *sdk.SendMessageRequest) (draft message.Draft, err error) {
	m := request.Message
	if m == nil || strings.TrimSpace(m.ID) == "" {
		return draft, refusal.New(refusal.Invalid, "The request needs a message with a messageId.")
	}
	if draft.Body, draft.Uploads, err = e.contentOf(m.Parts); err != nil {
		return draft, err
	}
	draft.Key = m.ID
	draft.Subject, _ = m.Metadata["subject"].(string)
	draft.RequestAccess = strings.EqualFold(fmt.Sprint(m.Metadata["request_access"]), "true")
	if m.ContextID == "" {
		draft.To = []string{e.agent}
	} else if draft.Thread, err = message.ParseID("thread", m.ContextID); err != nil {
		return draft, errNoContext
	}
	session := e.request.Header.Get(address.SessionHeader)
	if session != "" {
		if session, err = address.SessionFromHeader(session); err != nil {
			return draft, err
		}
	}
	draft.Session, err = e.transport.Sessions.Open(ctx, e.me, session)
	return draft, err
}
