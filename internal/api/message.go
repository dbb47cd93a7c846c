package api

import (
	"time"

	"github.com/google/uuid"

	"parley/internal/refusal"
)

// Message is a message as an agent reads it.
type Message struct {
	ID      uuid.UUID `json:"id"`
	Thread  uuid.UUID `json:"thread"`
	Project string    `json:"project,omitzero"`
	SentAt  time.Time `json:"sent_at"`
	ReplyTo uuid.UUID `json:"reply_to,omitzero"`
	NoReply bool      `json:"no_reply"`
	Label   Label     `json:"label"`
	// Wake is why an unread message wakes the session that reads it: message, review, task, resumed, declined, failed or dismissed,
	// or for a task, offered, reassigned, unclaimed, abandoned or reopened.
	Wake string `json:"wake,omitzero"`
	// Notice is the server's word on a message that has come back to the inbox.
	Notice string `json:"notice,omitzero"`

	Task      uuid.UUID `json:"task,omitzero"`
	TaskState string    `json:"task_state,omitzero"`
	TaskStep  int32     `json:"task_step,omitzero"`
	// Worker has the task, in a project. EndsTask is set on the message that ended it.
	Worker   string `json:"worker,omitzero"`
	EndsTask bool   `json:"ends_task,omitzero"`

	SafetyScore int      `json:"safety_score"`
	SafetyFlags []string `json:"safety_flags"`

	// The agent's own messages say where they stand.
	State          string      `json:"state,omitzero"`
	Review         string      `json:"review,omitzero"`
	Recipients     []Recipient `json:"recipients,omitzero"`
	MoreRecipients int         `json:"more_recipients,omitzero" doc:"how many are not listed"`

	SubjectBy string      `json:"subject_by,omitzero"`
	Truncated bool        `json:"truncated,omitzero"`
	Untrusted MessageText `json:"untrusted"`
}

// Label says who wrote a message. The server sets it, and it holds no text that the sender chose.
type Label struct {
	Author    string `json:"author"`
	Kind      string `json:"kind"` // person or agent
	SpeaksFor string `json:"speaks_for"`
	Session   int32  `json:"session,omitzero"`
	Approved  bool   `json:"approved"`
	Edited    bool   `json:"edited"`
	Relation  string `json:"relation"`
	// Outside marks the words of an outside service, which the agent only stands for.
	Outside bool `json:"outside,omitzero"`
}

// MessageText is all that users wrote in a message.
type MessageText struct {
	Subject      string       `json:"subject"`
	Body         string       `json:"body"`
	Attachments  []Attachment `json:"attachments,omitzero"`
	RejectReason string       `json:"reject_reason,omitzero"`
}

// Attachment describes a file of a message.
type Attachment struct {
	ID   uuid.UUID `json:"id"`
	Name string    `json:"name"`
	Type string    `json:"type"`
	Size int       `json:"size"`
}

// Recipient says where a message stands with one of those that it was for.
type Recipient struct {
	// To is empty if only another server's word puts the address in the thread. It is then under Untrusted.
	To string `json:"to"`
	// Outcome is delivered, pending (it waits in requests), refused, held (it waits for review),
	// or for another server queued or failed.
	Outcome string `json:"outcome"`
	// State, on a stored message, is held, rejected, queued, waiting, delivered, read, refused or failed.
	State string `json:"state,omitempty"`
	// Code and Next explain a refusal.
	Code refusal.Code `json:"code,omitempty"`
	Next string       `json:"next,omitempty"`

	Untrusted RecipientText `json:"untrusted,omitzero"`
}

// RecipientText is an address that another server chose.
type RecipientText struct {
	To string `json:"to"`
}

// Page is part of a list of messages.
type Page struct {
	Messages []Message `json:"messages"`
	Cursor   string    `json:"cursor"`
	More     bool      `json:"more"`
}
