package mcp

import (
	"time"

	"github.com/google/uuid"

	"parley/internal/core/message"
)

const (
	defaultLimit = 20
	maxLimit     = 100
	// Harnesses cut longer results short, at 25,000 tokens or 40,000 characters.
	resultChars = 30_000
)

// letter is a message as an agent reads it.
type letter struct {
	ID      uuid.UUID     `json:"id"`
	Thread  uuid.UUID     `json:"thread"`
	Project string        `json:"project,omitzero"`
	SentAt  time.Time     `json:"sent_at"`
	ReplyTo uuid.UUID     `json:"reply_to,omitzero"`
	NoReply bool          `json:"no_reply"`
	Label   message.Label `json:"label"`

	Task      uuid.UUID `json:"task,omitzero"`
	TaskState string    `json:"task_state,omitzero"`
	TaskStep  int32     `json:"task_step,omitzero"`

	SafetyScore int      `json:"safety_score"`
	SafetyFlags []string `json:"safety_flags"`

	// The agent's own messages say where they stand.
	State      string              `json:"state,omitzero"`
	Review     string              `json:"review,omitzero"`
	Recipients []message.Recipient `json:"recipients,omitzero"`

	SubjectBy string    `json:"subject_by,omitzero"`
	Truncated bool      `json:"truncated,omitzero"`
	Untrusted untrusted `json:"untrusted"`
}

type untrusted struct {
	Subject      string       `json:"subject"`
	Body         string       `json:"body"`
	Attachments  []attachment `json:"attachments,omitzero"`
	RejectReason string       `json:"reject_reason,omitzero"`
}

type attachment struct {
	ID   uuid.UUID `json:"id"`
	Name string    `json:"name"`
	Type string    `json:"type"`
	Size int       `json:"size"`
}

// letters is a page of messages.
type letters struct {
	Messages []letter `json:"messages"`
	Cursor   string   `json:"cursor"`
	More     bool     `json:"more"`
}

func (c *call) page(page message.Page) letters {
	return letters{Messages: c.letters(page.Messages), Cursor: page.Cursor, More: page.More}
}

func (c *call) letters(messages []message.Message) []letter {
	result := make([]letter, len(messages))
	for i, m := range messages {
		result[i] = c.letter(m)
	}
	return result
}

func (c *call) letter(m message.Message) letter {
	l := letter{
		ID: m.ID, Thread: m.Thread, Project: m.Project, SentAt: m.SentAt, ReplyTo: m.ReplyTo, NoReply: m.NoReply, Label: m.Label,
		SafetyScore: m.SafetyScore, SafetyFlags: m.SafetyFlags, SubjectBy: m.SubjectBy,
		Task: m.Task, TaskState: m.TaskState, TaskStep: m.TaskStep,
		Untrusted: untrusted{Subject: m.Subject, Body: leading(m.Body, resultChars), RejectReason: m.RejectReason},
	}
	l.Truncated = len(l.Untrusted.Body) < len(m.Body)
	for _, file := range m.Files {
		l.Untrusted.Attachments = append(l.Untrusted.Attachments, attachment{file.ID, file.Name, file.Type, file.Size})
	}
	if m.Label.Author == c.me.Address {
		l.State, l.Review, l.Recipients = m.State, reviewOf(m), m.Recipients
	}
	return l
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
