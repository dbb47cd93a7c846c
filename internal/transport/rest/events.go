package rest

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"reflect"
	"time"

	"github.com/go-json-experiment/json"

	"parley/internal/api"
	"parley/internal/delivery/live"
	"parley/internal/delivery/webhook"
	"parley/internal/refusal"
)

const (
	eventStream     = "text/event-stream"
	lastEventHeader = "Last-Event-ID"

	messagesPerWake = 100
	// A quiet stream asks the database only at every tenth heartbeat, which is within the ten minutes of a session's presence.
	beatsPerLook = 10
	farewellTime = 5 * time.Second
)

var eventsParams = api.ParamsOf(reflect.TypeFor[api.EventsArgs]())

// stream is one session's wait for mail. All that it knows is a cursor, so a client that
// reconnects with the id of its last event loses nothing.
type stream struct {
	*exchange
	args    api.EventsArgs
	session int32
	last    webhook.StreamPage
}

func streamEvents(e *exchange) error {
	arguments := api.Arguments{}
	err := addFromURL(arguments, e.request, nil)
	if err != nil {
		return err
	}
	s := &stream{exchange: e}
	if s.args, err = api.Read[api.EventsArgs](eventsParams, arguments); err != nil {
		return err
	}
	done, err := e.me.Waiting()
	if err != nil {
		return err
	}
	defer done()
	watch := e.transport.Hub.Watch(e.me.Party)
	defer watch.Close()

	ctx := e.request.Context()
	if s.last.Cursor, err = webhook.StreamCursor(cmp.Or(e.request.Header.Get(lastEventHeader), s.args.After)); err != nil {
		return err
	}
	if s.session, err = e.call().Session(ctx, s.args.InSession); err != nil {
		return err
	}
	if err := s.look(ctx); err != nil {
		return err
	}
	e.Vouch()
	e.Header().Set("Content-Type", eventStream)
	e.Header().Set("X-Accel-Buffering", "no")
	if len(s.last.Events) == 0 {
		s.send(api.ReadyEvent, s.last.Cursor, api.Wake{})
	}
	if err := s.follow(ctx, watch); ctx.Err() != nil {
		// The session was present until now, and not only until its last look.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), farewellTime)
		defer cancel()
		_, _ = e.call().Session(ctx, s.args.InSession) // at worst it lapses early
	} else if err != nil {
		s.send(api.ErrorEvent, "", api.Failure{Error: refusal.From(ctx, err)})
	}
	return nil
}

// follow reports what each look finds, until the client leaves, the node stops or a look fails.
// A write that fails ends ctx.
func (s *stream) follow(ctx context.Context, watch *live.Watch) error {
	for {
		s.sendWake()
		if !s.last.HasMore && !s.wait(ctx, watch) {
			return nil
		}
		if err := s.look(ctx); err != nil {
			return err
		}
	}
}

func (s *stream) look(ctx context.Context) (err error) {
	s.last, err = webhook.Stream(ctx, s.me, s.session, s.last.Cursor, messagesPerWake)
	return err
}

// wait sends heartbeats until there is a reason to look. It reports false if the stream is to end.
func (s *stream) wait(ctx context.Context, watch *live.Watch) bool {
	for beats := 1; ; beats++ {
		select {
		case <-watch.C:
			return true
		case <-time.After(untilBeat(s.transport.Heartbeat)):
			if s.write(": still here\n\n"); beats == beatsPerLook || s.last.MayChange {
				return true
			}
		case <-s.transport.Hub.Draining():
			return false
		case <-ctx.Done():
			return false
		}
	}
}

// untilBeat rounds the time of the next heartbeat down, so that an idle node wakes once for many streams.
func untilBeat(heartbeat time.Duration) time.Duration {
	return time.Until(time.Now().Add(heartbeat).Truncate(heartbeat / 20))
}

func (s *stream) sendWake() {
	if len(s.last.Events) == 0 {
		return
	}
	wake := api.Wake{Count: len(s.last.Events), Unread: s.last.Events[0].Data.Unread}
	for _, event := range s.last.Events {
		wake.Messages = append(wake.Messages, api.Waking{ID: event.Data.Message, Thread: event.Data.Thread, Reason: event.Data.Reason})
	}
	s.send(api.WakeEvent, s.last.Cursor, wake)
}

func (s *stream) send(kind, id string, data any) {
	encoded, _ := json.Marshal(data) // ids, numbers and the server's own words always encode
	if id != "" {
		id = "id: " + id + "\n"
	}
	s.write(fmt.Sprintf("event: %s\n%sdata: %s\n\n", kind, id, encoded))
}

func (s *stream) write(text string) {
	if _, err := io.WriteString(s, text); err == nil {
		_ = s.FlushError() // which ends the request's context
	}
}
