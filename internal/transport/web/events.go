package web

import (
	"io"
	"net/http"
	"time"

	"parley/internal/refusal"
)

const (
	eventStream    = "text/event-stream"
	signedOutEvent = "event: signed-out\ndata: 1"

	// A quiet stream still checks its credential this often, which also keeps proxies from closing it.
	heartbeat = 25 * time.Second
	// However busy an account is, its pages refresh no more often than this.
	refreshGap = 250 * time.Millisecond
)

var eventRoutes = []route{{pattern: "GET /events", handle: streamEvents}}

// streamEvents tells a page when to fetch itself again. Events carry nothing, so all that the page
// learns passes the same rules as a fresh load.
func streamEvents(v *visit) error {
	done, err := v.me.Waiting()
	if err != nil {
		return err
	}
	defer done()
	watch := v.Hub.Watch(v.me.Account)
	defer watch.Close()
	topics, err := v.me.Topics(v.ctx)
	if err != nil {
		return err
	}
	v.w.Header().Set("Content-Type", eventStream)
	v.w.Header().Set("X-Accel-Buffering", "no")

	for event := ": open"; ; {
		if watch.Follow(topics...); !v.sendEvent(event) {
			return nil
		}
		earliest := time.Now().Add(refreshGap)
		select {
		case <-watch.C:
			event = "event: change\ndata: 1"
			time.Sleep(time.Until(earliest))
		case <-time.After(heartbeat):
			event = ": still here"
		case <-v.Hub.Draining():
			return nil
		case <-v.ctx.Done():
			return nil
		}
		if topics, err = v.me.Topics(v.ctx); err != nil {
			if refusal.Is(err, refusal.Unauthenticated) {
				v.sendEvent(signedOutEvent)
			}
			return nil
		}
	}
}

// sendEvent reports whether the page is still there.
func (v *visit) sendEvent(event string) bool {
	_, err := io.WriteString(v.w, event+"\n\n")
	return err == nil && http.NewResponseController(v.w).Flush() == nil
}
