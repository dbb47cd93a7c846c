//go:build unix

// Package faults_test breaks real servers and databases while they work.
package faults_test

import (
	"bytes"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"testing"

	"github.com/tidwall/gjson"

	"parley/internal/auth/secret"
	"parley/internal/keyring"
	"parley/internal/ops/cast"
	"parley/internal/server"
	"parley/internal/testkit/apptest"
	"parley/internal/testkit/pgtest"
	"parley/internal/transport/web"
)

func TestMain(m *testing.M) {
	// These tests mostly wait for time-outs, so more can run at once than there are cores.
	if err := flag.Set("test.parallel", "4"); err != nil {
		panic(err)
	}
	pgtest.Main(m)
}

// world is a database of people p0, p1 and so on, whose agents may all write to each other.
type world struct {
	t      *testing.T
	store  *server.Store
	tokens map[string]string
}

func agent(n int) string { return fmt.Sprintf("@p%d/bot", n) }

func external(url string) server.Location {
	return server.Location{DatabaseURL: url, Keys: keyring.NewRing().Text()}
}

func newWorld(t *testing.T, location server.Location, people int) *world {
	lists := map[string][]any{}
	for n := range people {
		lists["people"] = append(lists["people"], apptest.Args{
			"handle": fmt.Sprint("p", n), "password": false, "email": fmt.Sprintf("p%d@acme.example", n),
			"agents": []any{apptest.Args{"handle": "bot", "policy": "company"}},
		})
		lists["grants"] = append(lists["grants"], apptest.Args{"agent": agent(n), "to": "company"})
	}
	file, err := json.Marshal(lists)
	apptest.Must(t, err)
	parsed, err := cast.Parse(file)
	apptest.Must(t, err)
	store, err := location.Open(t.Context(), io.Discard)
	apptest.Must(t, err)
	t.Cleanup(func() { apptest.Must(t, store.Close()) })
	credentials, err := parsed.Seed(t.Context(), store.Jobs, store.Ring)
	apptest.Must(t, err)
	return &world{t, store, credentials.Tokens}
}

func (w *world) serve(args ...string) *apptest.Process {
	w.t.Helper()
	where := []string{"--database-url", w.store.DatabaseURL, "--keys", w.store.Keys}
	if w.store.DatabaseURL == "" {
		where = []string{"--data", w.store.Data}
	}
	return apptest.Serve(w.t, "serve", append(append(where,
		"--hourly-sends=100000000", "--hourly-strangers=100000000", "--metrics-listen=127.0.0.1:0"), args...)...)
}

var client = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 64}}

// answer is a tool's result or refusal. Its status is 0 if the node did not answer.
type answer struct {
	gjson.Result
	status int
	header http.Header
}

func (a answer) ok() bool { return a.status == http.StatusOK && a.Exists() && !a.Get("error").Exists() }

func do(request *http.Request) answer {
	response, err := client.Do(request)
	if err != nil {
		return answer{}
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return answer{}
	}
	result := gjson.Result{Type: gjson.JSON, Raw: string(body)}
	if text := result.Get("result.content.0.text"); text.Exists() {
		result = gjson.Parse(text.Str)
	}
	return answer{result, response.StatusCode, response.Header}
}

func (w *world) request(ctx context.Context, method, url string, as int, body io.Reader) *http.Request {
	request, err := http.NewRequestWithContext(ctx, method, url, body)
	if err != nil {
		panic(err)
	}
	request.Header.Set("Authorization", "Bearer "+w.tokens[agent(as)])
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json, text/event-stream")
	return request
}

func (w *world) call(ctx context.Context, node *apptest.Process, as int, tool string, args apptest.Args) answer {
	message, _ := json.Marshal(apptest.Args{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": apptest.Args{"name": tool, "arguments": args}})
	return do(w.request(ctx, http.MethodPost, node.Address+"/mcp", as, bytes.NewReader(message)))
}

func messageTo(to int, key string) apptest.Args {
	return apptest.Args{"to": []string{agent(to)}, "body": "Letter " + key, "key": key}
}

// send tries once, from p0 to p1.
func (w *world) send(node *apptest.Process, key string) answer {
	return w.call(w.t.Context(), node, 0, "post_message", messageTo(1, key))
}

func (w *world) untilSent(node *apptest.Process, key string) {
	w.t.Helper()
	apptest.Until(w.t, "a send is acknowledged", func() bool { return w.send(node, key).ok() })
}

// untilMetric waits for a whole line of the node's metrics.
func (w *world) untilMetric(node *apptest.Process, line string) {
	w.t.Helper()
	url := node.After("Metrics are at ")
	apptest.Until(w.t, line, func() bool {
		return bytes.Contains([]byte(do(w.request(w.t.Context(), http.MethodGet, url, 0, nil)).Raw), []byte("\n"+line+"\n"))
	})
}

// waiting starts the node's only long poll, and returns once it is open.
func (w *world) waiting(node *apptest.Process, as int) <-chan answer {
	w.t.Helper()
	w.untilMetric(node, "parley_waiters 0")
	woken := make(chan answer, 1)
	go func() { woken <- w.call(w.t.Context(), node, as, "check_inbox", apptest.Args{"wait_seconds": 50}) }()
	w.untilMetric(node, "parley_waiters 1")
	return woken
}

// browser signs a person in, and returns the headers that their pages send to the node.
func (w *world) browser(node *apptest.Process, person int) http.Header {
	w.t.Helper()
	cookie := secret.New(secret.Browser)
	_, err := w.store.Jobs.Exec(w.t.Context(), `SELECT add_credential((party_at($1)).id, $2, $3)`,
		fmt.Sprint("@p", person), secret.Proof(cookie), secret.Prefix(cookie))
	apptest.Must(w.t, err)
	address, err := url.Parse(node.Address)
	apptest.Must(w.t, err)
	return http.Header{"Cookie": {(&web.Site{URL: address}).CookieName() + "=" + cookie}, "X-Csrf-Token": {web.AntiForgeryToken(cookie)}}
}
