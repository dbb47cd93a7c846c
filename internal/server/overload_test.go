package server_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"parley/internal/auth/signin"
	"parley/internal/core/message"
	"parley/internal/db"
	"parley/internal/refusal"
	"parley/internal/testkit/apptest"
)

func wantBusy(t *testing.T, got apptest.Response, status int) {
	t.Helper()
	if got.Status != status || got.Header.Get("Retry-After") == "" {
		t.Errorf("got %d %v %s, want %d with Retry-After", got.Status, got.Header, got.Body, status)
	}
}

// wait opens long polls, which end with the server.
func wait(t *testing.T, app *apptest.App, agent string, count int64) {
	want := app.Gate.Limits.Waiters.Used() + count
	var polls sync.WaitGroup
	t.Cleanup(func() { app.Stop(); polls.Wait() })
	me := app.As(agent)
	for range count {
		polls.Go(func() {
			_, _ = app.Relay.Inbox(t.Context(), me, message.InboxQuery{Folder: "inbox", Size: message.Size{Messages: 1}, Wait: time.Hour})
		})
	}
	apptest.Until(t, "they wait", func() bool { return app.Gate.Limits.Waiters.Used() == want })
}

func TestWaitersAreLimitedAndHoldNoShareOfTheDatabase(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair, flags(t, "--account-waiters=100 --max-requests=130"))
	poll := apptest.Args{"wait_seconds": 2}
	wait(t, app, "@ana/coder", 100)
	app.Call("@ana/coder", "whoami", nil)
	wantBusy(t, app.CallWith(app.Tokens["@ana/coder"], "check_inbox", poll), 429)
	wantBusy(t, app.Do("POST", "/a2a/ben/reviewer/message:send", strings.NewReader(`{"message":{"messageId":"1","role":"ROLE_USER","parts":[{"text":"Hello"}]}}`),
		"Authorization", "Bearer "+app.Tokens["@ana/coder"], "Content-Type", "application/json"), 429)
	wantBusy(t, app.Do("HEAD", "/events", nil, app.BrowserHeaders("@ana")...), 429)
	wait(t, app, "@cyd/scout", 4)
	wantBusy(t, app.CallWith(app.Tokens["@cyd/scout"], "check_inbox", poll), 503)
}

func TestOneBusyAccountCannotStarveTheRest(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair, flags(t, "--account-waiters=1"))
	ana, ben := app.As("@ana/coder"), app.As("@ben/reviewer")
	lock, err := app.Store.Jobs.Begin(t.Context())
	apptest.Must(t, err)
	defer lock.Rollback(context.Background()) //nolint:errcheck // it only frees the lock
	_, err = lock.Exec(t.Context(), `SELECT pg_advisory_xact_lock(1)`)
	apptest.Must(t, err)

	ended := make(chan error, 300)
	for range cap(ended) {
		go func() {
			_, err := db.Value[bool](t.Context(), ana.DB, `SELECT true FROM pg_advisory_xact_lock_shared(1)`)
			ended <- err
		}()
	}
	apptest.Refused(t, <-ended, refusal.RateLimited)
	_, err = app.Relay.Inbox(t.Context(), ana, message.InboxQuery{Folder: "inbox", Size: message.Size{Messages: 1}})
	apptest.Refused(t, err, refusal.RateLimited)
	apptest.Must(t, ben.Check(t.Context()))
}

func open(t *testing.T, app *apptest.App, head string, args ...any) net.Conn {
	conn, err := net.Dial("tcp", strings.TrimPrefix(app.Address, "http://"))
	apptest.Must(t, err)
	t.Cleanup(func() { conn.Close() })
	_, err = fmt.Fprintf(conn, strings.ReplaceAll(head, "\n", "\r\n"), args...)
	apptest.Must(t, err)
	return conn
}

const slowPost = "POST /mcp HTTP/1.1\nHost: localhost\nAuthorization: Bearer %s\nContent-Length: 100\n\n"

func TestAFullNodeRefusesRequestsAndStillAnswersProbes(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair, flags(t, "--max-requests=5"))
	for range 5 {
		open(t, app, slowPost, app.Tokens["@ana/coder"])
	}
	apptest.Until(t, "the node is full", func() bool { return app.Gate.Limits.Small.Used() == 500 })
	wantBusy(t, app.Do("GET", "/signin", nil), 503)
	if got := app.Do("GET", "/healthz", nil); got.Status != http.StatusOK {
		t.Errorf("/healthz gave %d", got.Status)
	}
	for range 5 {
		open(t, app, "")
	}
	if answer, _ := io.ReadAll(open(t, app, "GET /healthz HTTP/1.0\n\n")); len(answer) > 0 {
		t.Errorf("the eleventh connection got %s", answer)
	}
}

func TestALargeBodyCountsOnlyAsItArrives(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair)
	for _, agent := range []string{"@ana/coder", "@cyd/scout"} {
		open(t, app, "POST /mcp HTTP/1.1\nHost: localhost\nAuthorization: Bearer %s\nContent-Length: %d\n\n%s", app.Tokens[agent], 96<<20, strings.Repeat(" ", 1<<20))
	}
	apptest.Until(t, "what was sent is counted, and no more", func() bool { return app.Gate.Limits.Large.Used() == 2<<20 })
	app.Call("@ben/reviewer", "post_message", apptest.Args{"to": "@ben", "body": "Log", "attachments": apptest.Args{"name": "log", "text": strings.Repeat("x", 2<<20)}})
}

func TestSlowClientsAreCutOffAndLongPollsAreNot(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair, flags(t, "--stall-timeout=2s"))
	app.Send("@ana", message.Draft{To: []string{"@ben"}, Body: "Big", Uploads: []message.Upload{{Name: "big", Data: make([]byte, message.MaxFileBytes)}}})
	file := app.Inbox("@ben")[0].Files[0].ID
	open(t, app, "GET /attachments/%s HTTP/1.1\nHost: localhost\nCookie: %s=%s\n\n", file, app.Site.CookieName(), app.Cookie("@ben"))
	apptest.Until(t, "the download starts", func() bool { return app.Gate.Limits.Downloads.Used() > 0 })
	sender := open(t, app, slowPost, app.Tokens["@ana/coder"])

	app.Call("@cyd/scout", "check_inbox", apptest.Args{"wait_seconds": 3})
	apptest.Must(t, sender.SetReadDeadline(time.Now().Add(apptest.Patience)))
	if answer, err := io.ReadAll(sender); err != nil || !strings.Contains(string(answer), "too slowly") {
		t.Errorf("the slow sender got %s, %v", answer, err)
	}
	apptest.Until(t, "the slow reader is cut off", func() bool { return app.Gate.Limits.Downloads.Used() == 0 })
}

// The queue is the process's own, so this does not run beside other tests.
func TestAFloodOfPasswordsIsTurnedAway(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var flood sync.WaitGroup
	for range 100 {
		flood.Go(func() {
			if _, err := signin.NewPassword(ctx, "a few unrelated words"); refusal.Is(err, refusal.Unavailable) {
				cancel()
			}
		})
	}
	if flood.Wait(); ctx.Err() == nil {
		t.Error("every password was hashed")
	}
}
