package api

import (
	"time"

	"github.com/google/uuid"
)

// EventsPath, under Prefix, is the stream of server-sent events on which a session waits for mail.
const EventsPath = "/events"

// Heartbeat is how often a quiet stream sends a comment. Many proxies close a connection that is silent for a minute.
const Heartbeat = 45 * time.Second

// The kinds of event.
const (
	// ReadyEvent opens a stream that has no mail to report. Its data is an empty Wake.
	ReadyEvent = "ready"
	// WakeEvent has a Wake as its data.
	WakeEvent = "wake"
	// ErrorEvent has a Failure as its data, and ends the stream.
	ErrorEvent = "error"
)

// EventsArgs says whose events a stream has, and where it starts.
type EventsArgs struct {
	After string `json:"after,omitzero" doc:"an event's id, or a cursor of the inbox; by default, all unread mail"`
	InSession
}

// Wake tells a session of messages that it should read. It holds no content.
type Wake struct {
	Count    int      `json:"count"`
	Unread   int      `json:"unread" doc:"all of the session's unread messages, counted up to 100"`
	Messages []Waking `json:"messages"`
}

// Waking is a message that wakes a session.
type Waking struct {
	ID     uuid.UUID `json:"id"`
	Thread uuid.UUID `json:"thread"`
	Reason string    `json:"reason" doc:"the message's wake, such as message, review, task or resumed"`
}
