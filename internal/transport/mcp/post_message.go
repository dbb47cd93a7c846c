package mcp

import (
	"context"
	"encoding/base64"
	"strings"

	"parley/internal/core/message"
	"parley/internal/refusal"
)

var (
	fileParams       = []param{required(text("name", "")), text("text", ""), text("base64", "")}
	attachmentsParam = list("attachments", "", object(fileParams...))
)

var postMessage = &tool{
	name: "post_message",
	description: "Send a message. to or project starts a thread; thread or reply_to continues one, to everyone in it. " +
		"A refusal says who can do what next.",
	params: []param{
		required(text("body", "text or Markdown")),
		list("to", "@person, @person/agent or @you/agent#session", anyText),
		text("project", "owner/name"), text("thread", ""), text("reply_to", "message id"), text("subject", ""),
		flag("no_reply", "it needs no answer"),
		flag("task", "open a task for one agent"),
		attachmentsParam,
		flag("request_access", "if you lack a grant, ask your owner"),
		text("key", "a retry with the same key is sent once"),
		sessionParam,
	},
	run: func(ctx context.Context, c *call) (any, error) {
		draft := message.Draft{
			To: c.names("to"), Project: c.text("project"), Thread: c.id("thread", "thread"), ReplyTo: c.id("reply_to", "message"),
			Subject: c.text("subject"), Body: c.exact("body"), Uploads: c.uploads(),
			NoReply: c.flag("no_reply"), RequestAccess: c.flag("request_access"), Key: c.text("key"),
		}
		if c.flag("task") {
			draft.TaskState = message.Submitted
		}
		if draft.Session = c.session(ctx); c.err != nil {
			return nil, c.err
		}
		return c.relay.Send(ctx, c.me, draft)
	},
}

func (a *arguments) uploads() (uploads []message.Upload) {
	for i, item := range a.items("attachments") {
		fields, ok := item.(map[string]any)
		if !ok {
			a.wrongType("attachments", "a list of objects, each with name and either text or base64")
			return nil
		}
		file := checked(fields, fileParams)
		upload := message.Upload{Name: file.text("name"), Data: []byte(file.exact("text"))}
		if encoded := file.exact("base64"); encoded != "" && len(upload.Data) == 0 {
			var err error
			if upload.Data, err = base64.RawStdEncoding.DecodeString(strings.TrimRight(encoded, "= \r\n")); err != nil {
				file.fail(refusal.New(refusal.Invalid, "Attachment %d is not valid base64.", i+1))
			}
		} else if encoded != "" || fields["text"] == nil && fields["base64"] == nil {
			file.fail(refusal.New(refusal.Invalid, "Attachment %d needs either text or base64.", i+1))
		}
		a.fail(file.err)
		uploads = append(uploads, upload)
	}
	return uploads
}
