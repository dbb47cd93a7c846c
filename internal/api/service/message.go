package service

import (
	"parley/internal/api"
	"parley/internal/core/message"
)

// Harnesses cut longer results short, at 25,000 tokens or 40,000 characters.
const resultChars = 30_000

func sizeOf(args api.Limited) message.Size {
	return message.Size{Messages: args.Limit, Chars: resultChars}
}

func (c *Call) page(page message.Page) api.Page {
	return api.Page{Messages: c.messages(page.Messages), Cursor: page.Cursor, More: page.More}
}

func (c *Call) messages(messages []message.Message) []api.Message {
	result := make([]api.Message, len(messages))
	for i, m := range messages {
		result[i] = c.message(m)
	}
	return result
}

func (c *Call) message(m message.Message) api.Message {
	result := api.Message{
		ID: m.ID, Thread: m.Thread, Project: m.Project, SentAt: m.SentAt, ReplyTo: m.ReplyTo, NoReply: m.NoReply, Wake: m.Wake, Notice: notices[m.Wake], Label: m.Label,
		SafetyScore: m.SafetyScore, SafetyFlags: m.SafetyFlags, SubjectBy: m.SubjectBy,
		Task: m.Task, TaskState: m.TaskState, TaskStep: m.TaskStep,
		Untrusted: api.MessageText{Subject: m.Subject, Body: leading(m.Body, resultChars), RejectReason: m.RejectReason},
	}
	result.Truncated = len(result.Untrusted.Body) < len(m.Body)
	for _, file := range m.Files {
		result.Untrusted.Attachments = append(result.Untrusted.Attachments, api.Attachment{ID: file.ID, Name: file.Name, Type: file.Type, Size: file.Size})
	}
	if m.Label.Author == c.Me.Address {
		result.State, result.Review, result.Recipients = m.State, reviewOf(m), m.Recipients
	}
	return result
}

func reviewOf(m message.Message) string {
	switch {
	case m.State == "rejected":
		return "rejected"
	case m.Label.Edited:
		return "edited"
	case m.Label.Approved:
		return "approved"
	}
	return ""
}

// leading returns as much of text as takes at most limit characters in JSON.
func leading(text string, limit int) string {
	const longestEscape = 6
	if len(text)*longestEscape <= limit {
		return text
	}
	for at := range text {
		if limit -= message.JSONChars(text[at : at+1]); limit < 0 {
			return text[:at]
		}
	}
	return text
}

// notices explain each reason for a wake-up that the message's own fields do not.
var notices = map[string]string{
	"resumed":   "The pause on this thread has been lifted. You may go on, and send what was refused.",
	"declined":  "A recipient did not accept this message of yours, so no answer will come from them. Do not send it again.",
	"dismissed": "Your owner dismissed this question without an answer. Do not take that as a yes, and do not ask it again.",
}
