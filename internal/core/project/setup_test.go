package project_test

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"testing"

	"parley/internal/core/message"
	"parley/internal/core/project"
	"parley/internal/testkit/apptest"
	"parley/internal/testkit/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

const launch = "ana/launch"

// In team, @ana and @ben share a project and are not contacts. @cyd is outside it.
const team = `{
	"people": [
		{"handle": "ana", "admin": true, "password": false, "agents": [{"handle": "coder"}, {"handle": "docs"}]},
		{"handle": "ben", "password": false, "agents": [{"handle": "reviewer"}]},
		{"handle": "cyd", "password": false, "agents": [{"handle": "scout"}]}],
	"projects": [{"owner": "@ana", "handle": "launch", "members": ["@ben"], "seats": [{"agent": "@ana/coder"}, {"agent": "@ben/reviewer"}]}]}`

func post(app *apptest.App, voice, body string) message.Receipt {
	return app.Send(voice, message.Draft{Project: launch, Body: body})
}

func seat(t *testing.T, app *apptest.App, owner string, s project.Seat) {
	t.Helper()
	apptest.Must(t, project.SaveSeat(t.Context(), app.As(owner), launch, s, nil))
}

func wantInbox(t *testing.T, app *apptest.App, voice string, want ...string) {
	t.Helper()
	var got []string
	for _, m := range app.Inbox(voice) {
		got = append(got, m.Body)
	}
	if !slices.Equal(got, want) {
		t.Fatalf("the inbox of %s holds %q, want %q", voice, got, want)
	}
}

// wantSame compares two values as they print.
func wantSame(t *testing.T, what string, got, want any) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func wantStatus(t *testing.T, got apptest.Response, status int) apptest.Response {
	t.Helper()
	if got.Status != status {
		t.Fatalf("status %d, want %d: %s", got.Status, status, got.Body)
	}
	return got
}

// openStream returns a channel that gets all that a person's live stream carried, once it has ended.
func openStream(t *testing.T, app *apptest.App, person string) <-chan string {
	t.Helper()
	header := app.BrowserHeaders(person)
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, app.Address+"/events", nil)
	apptest.Must(t, err)
	request.Header.Set(header[0], header[1])
	response, err := http.DefaultClient.Do(request) //nolint:bodyclose // closed below
	apptest.Must(t, err)
	carried := make(chan string, 1)
	go func() {
		defer response.Body.Close()
		all, _ := io.ReadAll(response.Body)
		carried <- string(all)
	}()
	return carried
}
