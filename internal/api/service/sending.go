package service

import (
	"context"
	"strings"
	"time"

	"github.com/google/uuid"

	"parley/internal/api"
	"parley/internal/core/message"
	"parley/internal/core/task"
	"parley/internal/refusal"
)

func (c *Call) postMessage(ctx context.Context, args api.PostMessageArgs) (_ api.Receipt, err error) {
	draft := message.Draft{
		To: args.To, Project: args.Project, Thread: args.Thread, ReplyTo: args.ReplyTo, Subject: args.Subject, Body: args.Body,
		NoReply: args.NoReply, RequestAccess: args.RequestAccess, Key: args.Key,
	}
	if args.Task {
		draft.TaskState = message.Submitted
	}
	if draft.Uploads, err = c.uploadsOf(args.Attachments); err != nil {
		return api.Receipt{}, err
	}
	if draft.Session, err = c.Session(ctx, args.InSession); err != nil {
		return api.Receipt{}, err
	}
	receipt, err := c.Relay.Send(ctx, c.Me, draft)
	return receiptOf(receipt), message.WithoutUnconfirmed(ctx, c.Me, err, args.Thread, args.ReplyTo)
}

func receiptOf(sent message.Receipt) api.Receipt {
	receipt := api.Receipt(sent)
	receipt.Recipients, receipt.MoreRecipients = listed(sent.Recipients)
	return receipt
}

func (c *Call) uploadsOf(files []api.Upload) (uploads []message.Upload, err error) {
	for i, file := range files {
		hasText, hasBytes, hasID := file.Text != nil && *file.Text != "", len(file.Base64) > 0, file.ID != uuid.Nil
		if hasText && hasBytes || hasID && (hasText || hasBytes) || !hasID && file.Text == nil && file.Base64 == nil {
			return nil, refusal.New(refusal.Invalid, "Attachment %d needs exactly one of id, text and base64.", i+1)
		}
		data := file.Base64
		if hasText {
			data = []byte(*file.Text)
		}
		uploads = append(uploads, message.Upload{ID: file.ID, Name: file.Name, Data: c.Inline.Bytes(data)})
	}
	return uploads, nil
}

var stateSpellings = strings.NewReplacer("_", "-", " ", "-", "cancelled", task.Canceled)

func (c *Call) updateTask(ctx context.Context, args api.UpdateTaskArgs) (result api.UpdatedTask, err error) {
	change := task.Change{
		State: stateSpellings.Replace(args.State), Draft: message.Draft{Body: args.Body, RequestAccess: args.RequestAccess, Key: args.Key, Worker: args.Worker},
	}
	if change.State == "" {
		return result, refusal.New(refusal.Invalid, `"state" must be one of the listed states.`)
	}
	if change.Uploads, err = c.uploadsOf(args.Attachments); err != nil {
		return result, err
	}
	if change.Session, err = c.Session(ctx, args.InSession); err != nil {
		return result, err
	}
	before, err := byAnyID(ctx, c, args.Task, func(m message.Message) uuid.UUID { return m.Task }, func(id uuid.UUID) (task.Task, error) {
		return task.Get(ctx, c.Me, id)
	})
	if err != nil {
		return result, err
	}
	receipt, err := task.Update(ctx, c.Relay, c.Me, before, change)
	if err != nil {
		return result, message.WithoutUnconfirmed(ctx, c.Me, err, before.Thread)
	}
	if receipt != nil {
		result.Message = new(receiptOf(*receipt))
	}
	after, err := task.Get(ctx, c.Me, before.ID)
	result.Task = after.Task
	return result, err
}

func (c *Call) askOwner(ctx context.Context, args api.AskOwnerArgs) (api.Question, error) {
	session, err := c.Session(ctx, args.InSession)
	if err != nil {
		return api.Question{}, err
	}
	asked, err := c.Relay.AskOwner(ctx, c.Me, message.Ask{Question: args.Question, Choices: args.Choices, Wait: waitOf(args.Waiting), Session: session})
	question := api.Question{ID: asked.ID, Thread: asked.Thread, State: "waiting", Next: "The answer will arrive in this thread. check_inbox can wait for it."}
	if asked.Answer != nil {
		question.State, question.Answer, question.Next = "answered", new(c.message(*asked.Answer)), "It stays unread until you mark it or reply_to it."
	} else if asked.IsDismissed {
		question.State, question.Next = "dismissed", notices["dismissed"]
	}
	return question, err
}

func waitOf(args api.Waiting) time.Duration { return time.Duration(args.WaitSeconds) * time.Second }
