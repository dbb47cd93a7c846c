package message

import (
	"context"
	"time"

	"github.com/google/uuid"

	"parley/internal/api"
	"parley/internal/auth/caller"
	"parley/internal/keyring"
	"parley/internal/refusal"
)

// Message is a stored message, opened for one reader.
type Message struct {
	ID      uuid.UUID
	Thread  uuid.UUID
	ReplyTo uuid.UUID
	Project string
	SentAt  time.Time
	NoReply bool
	Label   Label
	// Wake is why an unread message in an inbox wakes its reader, or empty if it does not: message, or for
	// one that has come back with news, review, task, resumed, declined, dismissed or one of a task's own.
	Wake string

	// Task is the task that the message belongs to, if the reader is in it, and TaskState its state now.
	Task      uuid.UUID
	TaskState string
	// TaskStep counts the task's steps, on its opening message, which returns to an inbox to report one.
	TaskStep int32
	// TaskMove is the state that the message will move its task to, once it reaches the other party.
	// If that reassigns it, TaskMoveWorker is the agent that it goes to, or empty for all.
	TaskMove, TaskMoveWorker string
	// TaskWorker has the task now, if it is in a project. EndsTask is set if this message ended it.
	TaskWorker string
	EndsTask   bool

	SafetyScore int
	SafetyFlags []string

	Subject string
	// SubjectBy is set when the subject is the thread's, and names who wrote it.
	SubjectBy string
	Body      string
	Files     []File

	State        string      // sent, held or rejected
	RejectReason string      // the owner's words
	Recipients   []Recipient // on the reader's own messages, and on an owner's agents'
	Unread       bool        // in the inbox of the person who is reading
	WaitingFor   []string    // those in the reader's account for whom it is in requests

	position int64
	key      *keyring.Key
}

// OwnSubject is the subject that the message was written with, and not its thread's.
func (m Message) OwnSubject() string {
	if m.SubjectBy != "" {
		return ""
	}
	return m.Subject
}

// Label says who wrote a message.
type Label = api.Label

// Page is part of a longer list of messages.
type Page struct {
	Messages []Message
	// Cursor continues the list after these messages.
	Cursor string
	More   bool
}

// Get opens one message.
func Get(ctx context.Context, me *caller.Caller, id uuid.UUID) (Message, error) {
	messages, err := GetAll(ctx, me, []uuid.UUID{id})
	if err != nil {
		return Message{}, err
	}
	if len(messages) == 0 {
		return Message{}, refusal.NoSuch("message")
	}
	return messages[0], nil
}

var selectByID = selectMessages(`SELECT * FROM unnest($4::uuid[]) WITH ORDINALITY`)

// GetAll opens those of ids that the caller may read, in the order given.
func GetAll(ctx context.Context, me *caller.Caller, ids []uuid.UUID) ([]Message, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	page, err := load(ctx, me, Size{Messages: len(ids)}, selectByID, ids)
	return page.Messages, err
}
