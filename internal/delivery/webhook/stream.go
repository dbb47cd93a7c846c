package webhook

import (
	"context"

	"parley/internal/auth/caller"
	"parley/internal/input/cursor"
)

// StreamPage is what an open stream finds each time that it looks.
type StreamPage struct {
	Page
	// MayChange is set if events can come with nothing to wake the stream: a sibling's claim may
	// lapse, or the session may reach mail that did not fit its page.
	MayChange bool
}

// StreamCursor reads where a stream starts: after an event, after a page of the inbox, or with none, at the first unread message.
func StreamCursor(typed string) (string, error) {
	if position, err := cursor.ParsePosition(typed); err == nil {
		return cursorAt(position), nil
	}
	_, _, err := Start{Cursor: typed}.positions()
	return typed, err
}

// Stream is Poll for an open stream. It also notes that the session is present.
func Stream(ctx context.Context, me *caller.Caller, session int32, after string, limit int) (StreamPage, error) {
	start := Start{Cursor: after}
	position, _, err := start.positions()
	if err != nil {
		return StreamPage{}, err
	}
	var found struct {
		pending
		SiblingHolds bool `json:"sibling_holds"`
	}
	if err := me.DB.Call(ctx, &found, "stream_events($1, $2, $3, $4)", session, position, limit+1, start.pageEnd()); err != nil {
		return StreamPage{}, err
	}
	return StreamPage{found.page(limit), found.SiblingHolds || found.PageEnd != nil}, nil
}
