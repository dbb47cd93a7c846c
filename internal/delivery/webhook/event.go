// Package webhook tells an agent's sessions of new mail, when they poll or at a URL of theirs, in
// the forms of the MCP Events extension. An event holds ids and a count, never content.
package webhook

import (
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"

	"parley/internal/auth/caller"
	"parley/internal/refusal"
)

// EventName names the only kind of event.
const EventName = "message.received"

const (
	cursorPrefix = "e"
	// pageEndMark comes before the second number of a poller's cursor, which stands in for a webhook's page_end.
	pageEndMark = "p"
)

// Event is one message that wakes a session.
type Event struct {
	ID        uuid.UUID `json:"eventId"`
	Name      string    `json:"name"`
	Timestamp time.Time `json:"timestamp"`
	Data      Data      `json:"data"`
	Cursor    string    `json:"cursor,omitempty"`
}

// Data is what an event says.
type Data struct {
	Message uuid.UUID `json:"message"`
	Thread  uuid.UUID `json:"thread"`
	Unread  int       `json:"unread"`
	// Reason is the message's wake, one of the server's own words.
	Reason string `json:"reason"`
}

// pending is what next_events returns.
type pending struct {
	Head      int64
	Unread    int
	Truncated bool
	PageEnd   *int64 `json:"page_end"`
	Events    []struct {
		ID, Message, Thread uuid.UUID
		Position            int64
		Reason              string
	}
}

// A position follows the clock, so it tells when the message reached the inbox.
func (p pending) event(i int) Event {
	e := p.Events[i]
	return Event{ID: e.ID, Name: EventName, Timestamp: time.UnixMicro(e.Position).UTC(), Data: Data{e.Message, e.Thread, p.Unread, e.Reason}}
}

// Start is where a client wants its events to begin.
type Start struct {
	Cursor   string // empty for now
	MaxAgeMs *int64
}

func (s Start) positions() (after *int64, floor int64, err error) {
	if s.MaxAgeMs != nil {
		now := time.Now().UnixMilli()
		floor = (now - min(max(*s.MaxAgeMs, 0), now)) * 1000
	}
	if s.Cursor == "" {
		return nil, floor, nil
	}
	digits, _, _ := strings.Cut(strings.TrimSpace(s.Cursor), pageEndMark)
	digits, ok := strings.CutPrefix(digits, cursorPrefix)
	position, err := strconv.ParseInt(digits, 10, 64)
	if !ok || err != nil || position < 0 {
		return nil, 0, refusal.New(refusal.Invalid, "That is not a cursor of these events.").Then("Pass the last one unchanged, or null to start from now.")
	}
	return &position, floor, nil
}

func (s Start) pageEnd() *int64 {
	_, digits, _ := strings.Cut(strings.TrimSpace(s.Cursor), pageEndMark)
	if position, err := strconv.ParseInt(digits, 10, 64); err == nil {
		return &position
	}
	return nil
}

func cursorAt(position int64) string { return cursorPrefix + strconv.FormatInt(position, 10) }

// Page is the answer to a poll.
type Page struct {
	Events    []Event `json:"events"`
	Cursor    string  `json:"cursor"`
	Truncated bool    `json:"truncated"`
	HasMore   bool    `json:"hasMore"`
}

// Poll returns a session's next events: at least one if there are any, and at most limit.
func Poll(ctx context.Context, me *caller.Caller, session int32, start Start, limit int) (Page, error) {
	after, floor, err := start.positions()
	if err != nil {
		return Page{}, err
	}
	limit = max(limit, 1)
	var found pending
	if err := me.DB.Call(ctx, &found, "poll_events($1, $2, $3, $4, $5)", session, after, floor, limit+1, start.pageEnd()); err != nil {
		return Page{}, err
	}
	return found.page(limit), nil
}

// page has at most limit events. One more was asked for, to tell whether there are others.
func (p pending) page(limit int) Page {
	page := Page{Events: []Event{}, Cursor: cursorAt(p.Head), Truncated: p.Truncated, HasMore: len(p.Events) > limit}
	for i := range min(len(p.Events), limit) {
		page.Events = append(page.Events, p.event(i))
	}
	if page.HasMore {
		page.Cursor = cursorAt(p.Events[limit-1].Position)
	}
	if p.PageEnd != nil {
		page.Cursor += pageEndMark + strconv.FormatInt(*p.PageEnd, 10)
	}
	return page
}
