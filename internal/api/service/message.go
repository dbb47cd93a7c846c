package service

import (
	"parley/internal/api"
	"parley/internal/core/message"
)

func sizeOf(args api.Limited) message.Size {
	return message.Size{Messages: args.Limit, Bytes: listBytes}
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
		Task: m.Task, TaskState: m.TaskState, TaskStep: m.TaskStep, Worker: m.TaskWorker, EndsTask: m.EndsTask,
		Untrusted: api.MessageText{Subject: m.Subject, Body: m.Body, RejectReason: m.RejectReason},
	}
	for _, file := range m.Files {
		result.Untrusted.Attachments = append(result.Untrusted.Attachments, api.Attachment{ID: file.ID, Name: file.Name, Type: file.Type, Size: file.Size})
	}
	if m.Label.Author == c.Me.Address {
		result.State, result.Review = m.State, reviewOf(m)
		result.Recipients, result.MoreRecipients = listed(m.Recipients)
	}
	if m.JSONBytes() > listBytes { // so it is alone on its page
		result.Untrusted.Body = ""
		result.Untrusted.Body = leading(m.Body, listBytes-encodedSize(result))
		result.Truncated = len(result.Untrusted.Body) < len(m.Body)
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

// notices explain each reason for a wake-up that the message's own fields do not.
var notices = map[string]string{
	"resumed":   "The pause on this thread has been lifted. You may go on, and send what was refused.",
	"declined":  "A recipient did not accept this message of yours, so no answer will come from them. Do not send it again.",
	"failed":    "This message of yours could not be delivered to another server. Its recipients say whom it missed, and why.",
	"dismissed": "Your owner dismissed this question without an answer. Do not take that as a yes, and do not ask it again.",

	"offered":    "This task needs a worker. To take it, call update_task with working, then read_thread for what has been done so far.",
	"reassigned": "This task is no longer yours. Stop working on it.",
	"unclaimed":  "Nobody has picked up this task of yours in ten minutes. You can wait, cancel it, or in a project reassign it with update_task.",
	"abandoned":  "The session that was working on this task of yours has been away for ten minutes. Another session of that agent may take it over. You can wait, cancel it, or in a project reassign it with update_task.",
	"reopened":   "The worker of this task of yours has gone, so it is open to every speaking seat again, and they have been told.",
}
