package outbox_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	standard "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/tidwall/gjson"

	"parley/internal/testkit/apptest"
)

const reviewer = "@ben/reviewer"

var hookSecret = "whsec_" + base64.StdEncoding.EncodeToString([]byte(strings.Repeat("k", 32)))

type delivery struct {
	gjson.Result
	header http.Header
}

// receiver takes the webhooks that the Standard Webhooks library accepts under hookSecret.
type receiver struct {
	*httptest.Server
	world
	challenges atomic.Int32
	statuses   chan int // its next answers to events, before it goes back to 200
	heard      chan delivery
}

func newReceiver(t *testing.T) *receiver {
	verifier, err := standard.NewWebhook(hookSecret)
	apptest.Must(t, err)
	r := &receiver{statuses: make(chan int, 10), heard: make(chan delivery, 100)}
	r.Server = httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		switch parsed := gjson.ParseBytes(body); {
		case verifier.Verify(body, request.Header) != nil:
			w.WriteHeader(http.StatusUnauthorized)
		case request.URL.Path == "/unwilling":
			fmt.Fprint(w, `{"challenge":"no"}`)
		case parsed.Get("type").Str == "verification":
			r.challenges.Add(1)
			_ = json.NewEncoder(w).Encode(object{"challenge": parsed.Get("challenge").Str})
		default:
			if len(r.statuses) > 0 {
				w.WriteHeader(<-r.statuses)
			}
			r.heard <- delivery{parsed, request.Header}
		}
	}))
	t.Cleanup(r.Close)
	r.world = world{apptest.Start(t, apptest.Pair, trusting(r.Server)), t}
	return r
}

// rpc calls a method as a client of the revision that the extension is defined for.
func (w world) rpc(agent, method string, params object) gjson.Result {
	w.t.Helper()
	params["_meta"] = object{"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": object{}}
	message, err := json.Marshal(object{"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
	apptest.Must(w.t, err)
	name, _ := params["name"].(string)
	return gjson.Parse(w.RPC(w.Tokens[agent], message, "Mcp-Protocol-Version", "2026-07-28", "Mcp-Method", method, "Mcp-Name", name).Body)
}

func hookParams(session, url, secret string) object {
	return object{"name": "message.received", "arguments": object{"session": session}, "delivery": object{"mode": "webhook", "url": url, "secret": secret}}
}

func (r *receiver) params(session string) object {
	return hookParams(session, r.URL+"/private-path", hookSecret)
}

func (r *receiver) subscribe(params object) gjson.Result {
	r.t.Helper()
	answer := r.rpc(reviewer, "events/subscribe", params)
	if !answer.Get("result.id").Exists() {
		r.t.Fatalf("subscribing: %s", answer)
	}
	return answer.Get("result")
}

func (r *receiver) hears(why string, message fmt.Stringer) delivery {
	r.t.Helper()
	got := next(r.t, r.heard)
	want(r.t, why, got.Get("data.message").Str, message.String())
	return got
}

func (r *receiver) hearsNothing(why string) {
	r.t.Helper()
	r.untilSent("webhook")
	if len(r.heard) > 0 {
		r.t.Fatalf("%s: heard %s", why, <-r.heard)
	}
}
