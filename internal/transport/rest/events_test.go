package rest_test

import (
	"bufio"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"parley/internal/api/service"
	"parley/internal/core/agent"
	"parley/internal/core/message"
	"parley/internal/server"
	"parley/internal/testkit/apptest"
	"parley/internal/transport/rest"
)

type stream struct {
	t      *testing.T
	lines  *bufio.Scanner
	close  func() error
	lastID string
}

// listen opens a stream of the reviewer's. header is names and values in turn.
func listen(t *testing.T, app *apptest.App, address, query string, header ...string) *stream {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, address+"/api/v1/events?"+query, nil)
	apptest.Must(t, err)
	request.Header.Set("Authorization", "Bearer "+app.Tokens[reviewer])
	for i := 0; i < len(header); i += 2 {
		request.Header.Set(header[i], header[i+1])
	}
	response, err := (&http.Client{Timeout: 30 * time.Second}).Do(request) //nolint:bodyclose // it ends with the test
	apptest.Must(t, err)
	if response.StatusCode != http.StatusOK || response.Header.Get("Content-Type") != "text/event-stream" {
		t.Fatalf("the stream began with %s", response.Status)
	}
	return &stream{t: t, lines: bufio.NewScanner(response.Body), close: response.Body.Close}
}

// next returns the data of the next event, which must be of this kind. "end" is the stream's.
func (s *stream) next(want string) (data gjson.Result) {
	s.t.Helper()
	kind := "end"
	for s.lines.Scan() && (s.lines.Text() != "" || kind == "end") {
		switch field, value, _ := strings.Cut(s.lines.Text(), ": "); field {
		case "event":
			kind = value
		case "id":
			s.lastID = value
		case "data":
			data = gjson.Parse(value)
		}
	}
	if kind != want || s.lines.Err() != nil {
		s.t.Fatalf("got %s %s (%v), want %s", kind, data, s.lines.Err(), want)
	}
	return data
}

func (s *stream) wakesFor(sent ...message.Receipt) {
	s.t.Helper()
	var ids []string
	for _, receipt := range sent {
		ids = append(ids, receipt.ID.String())
	}
	wake := s.next("wake")
	if got := fmt.Sprint(wake.Get("messages.#.id").Value()); got != fmt.Sprint(ids) || int(wake.Get("count").Int()) != len(ids) || strings.Contains(wake.Raw, "walrus") {
		s.t.Fatalf("got %s, want %s", wake, ids)
	}
}

func toReviewer(app *apptest.App) message.Receipt {
	return app.Send(coder, message.Draft{To: []string{reviewer}, Subject: "walrus", Body: "walrus"})
}

// hurried serves the API with a heartbeat that a test can wait for.
func hurried(t *testing.T, app *apptest.App) string {
	node := httptest.NewServer((&rest.Transport{
		Gate: app.Gate, Service: &service.Service{Relay: app.Relay, Sessions: app.Sessions}, Hub: app.Hub, URL: app.URL, Heartbeat: 10 * time.Millisecond,
	}).Handler())
	t.Cleanup(node.Close)
	return node.URL
}

func TestAStreamLosesNoWakeUpAcrossAReconnect(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair)
	waiting := toReviewer(app)
	first := listen(t, app, app.Address, "session=api")
	first.wakesFor(waiting)
	app.Send(coder, message.Draft{To: []string{reviewer}, Body: "FYI", NoReply: true})
	app.Send("@ben", message.Draft{To: []string{reviewer + "#api"}, Body: "FYI", NoReply: true})
	app.Send("@cyd", message.Draft{To: []string{reviewer}, Body: "In requests"})
	first.wakesFor(toReviewer(app))

	other := app.Node()
	app.Stop()
	first.next("end")
	missed := []message.Receipt{toReviewer(other), toReviewer(other)}
	second := listen(t, other, other.Address, "session=api&after=p0", "Last-Event-ID", first.lastID)
	second.wakesFor(missed...)

	afterInbox := listen(t, other, other.Address, "session=api&after="+other.Call(reviewer+"#api", "check_inbox", nil).Get("cursor").Str)
	afterInbox.next("ready")
	last := toReviewer(other.Node())
	afterInbox.wakesFor(last)
	second.wakesFor(last)
}

func TestAStreamReportsABacklogWhole(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair)
	var sent []message.Receipt
	for range 101 {
		sent = append(sent, toReviewer(app))
	}
	s := listen(t, app, app.Address, "")
	s.wakesFor(sent[:100]...)
	s.wakesFor(sent[100])
}

// The heartbeat is longer than the test's patience, so it is the revocation that ends the stream.
func TestRevokingOrSuspendingEndsAStreamOnEveryNode(t *testing.T) {
	t.Parallel()
	for code, end := range map[string]func(*apptest.App) error{
		"unauthenticated": func(app *apptest.App) error { return agent.RevokeAll(t.Context(), app.As("@ben"), reviewer) },
		"suspended": func(app *apptest.App) error {
			return app.As("@ana").DB.Call(t.Context(), nil, "set_suspended('@ben', true)")
		},
	} {
		app := apptest.Start(t, apptest.Pair)
		streams := []*stream{listen(t, app, app.Address, ""), listen(t, app, app.Node().Address, "")}
		apptest.Must(t, end(app))
		for _, s := range streams {
			s.next("ready")
			if got := s.next("error"); got.Get("error.code").Str != code {
				t.Errorf("got %s, want %s", got, code)
			}
			s.next("end")
		}
	}
}

func TestAStreamKeepsItsSessionPresentAndGetsWhatASiblingLetLapse(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair)
	claimed := toReviewer(app)
	app.Call(reviewer+"#gone", "mark_messages", args{"ids": claimed.ID, "as": "claimed"})
	s := listen(t, app, hurried(t, app), "session=here")
	s.next("ready")
	app.SQL(`UPDATE sessions SET last_seen_at = now() - interval '11 minutes'`)
	s.wakesFor(claimed)

	app.SQL(`UPDATE sessions SET last_seen_at = now() - interval '11 minutes'`)
	apptest.Until(t, "the stream's session alone is present", func() bool { return app.Count(`sessions WHERE is_present(agent_id, number)`) == 1 })
	s.wakesFor(toReviewer(app)) // so it was not the stream's end that noted it
}

func TestStreamsCountAgainstAnAccountsShareUntilTheyClose(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair, func(s *server.Settings) { s.Load.AccountWaiters = 1 })
	s := listen(t, app, app.Address, "")
	refused := app.API(reviewer, http.MethodGet, "/events", nil)
	if expect(t, refused, 429, "error.code", "rate_limited"); refused.Header.Get("Retry-After") != "2" {
		t.Errorf("the refusal came with %v", refused.Header)
	}
	apptest.Must(t, s.close())
	apptest.Until(t, "the share is given back", func() bool { return app.Gate.Limits.Waiters.Used() == 0 })
}

func TestAStreamTellsOfNewsWithNoMessage(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair)
	for reason, prepare := range apptest.News {
		about, tell := prepare(app)
		s := listen(t, app, app.Address, "session=api")
		s.next("ready")
		tell()
		if got := s.next("wake").Get("messages.#.[id,reason]").Raw; got != fmt.Sprintf(`[["%s","%s"]]`, about, reason) {
			t.Errorf("%s: got %s", reason, got)
		}
		app.Call(reviewer+"#api", "mark_messages", args{"ids": about, "as": "read"})
	}
}
