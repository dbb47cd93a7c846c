// Package a2a gives every agent an A2A card and endpoint, over JSON-RPC and REST, in versions 1.0 and 0.3.
//
// It only translates. An A2A task is a Parley task, its context is the thread, and its messages and
// artifacts are the task's messages. Whatever another party wrote leaves here with the server's
// label and safety flags in its metadata.
package a2a

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2acompat/a2av0"
	"github.com/a2aproject/a2a-go/v2/a2asrv"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"parley/internal/auth/caller"
	"parley/internal/core/agent"
	"parley/internal/core/message"
	"parley/internal/delivery/egress"
	"parley/internal/delivery/live"
	"parley/internal/input/address"
	"parley/internal/input/inline"
	"parley/internal/jsonio"
	"parley/internal/overload"
	"parley/internal/refusal"
	"parley/internal/transport/bearer"
)

const (
	keepAliveInterval = 20 * time.Second
)

var spokenVersion = regexp.MustCompile(`^(1|(1\.0|0\.3)(\.[0-9]+)?)?$`)

// Transport serves /a2a/{person}/{agent} and everything under it.
type Transport struct {
	Gate     *caller.Gate
	Relay    *message.Relay
	Sessions *agent.Sessions
	Hub      *live.Hub
	URL      *url.URL
	Egress   egress.Options
	Version  string
	// Wait is how long a blocking send waits for its task. With 0, it waits while the task is attended to.
	Wait time.Duration
}

// Handler routes requests under /a2a.
func (t *Transport) Handler() http.Handler {
	keepAlive := a2asrv.WithTransportKeepAlive(keepAliveInterval)
	h := handler{t}
	rpc, oldRPC := a2asrv.NewJSONRPCHandler(h, keepAlive), a2av0.NewJSONRPCHandler(h, keepAlive)
	rest, oldREST := a2asrv.NewRESTHandler(h, keepAlive), a2av0.NewRESTHandler(h, keepAlive)

	// The two versions share no method name and no path, so a request that names no version still shows which it is.
	protocol := t.admit(func(e *exchange, r *http.Request) {
		admitted, err := t.Gate.Limits.Admit(r, e.me.Account, message.MaxRequestBytes)
		if err != nil {
			t.turnAway(e.ResponseWriter, r, err)
			return
		}
		defer admitted.Release()
		body, err := readBody(e, admitted)
		if err != nil {
			t.turnAway(e.ResponseWriter, r, err)
			return
		}
		e.body = body
		r = r.Clone(context.WithValue(r.Context(), exchangeKey{}, e))
		r.Body, r.URL.Path, r.URL.RawPath = io.NopCloser(bytes.NewReader(body)), "/"+r.PathValue("path"), ""
		switch {
		case hasWrongType(r, body):
			refuseContentType(e, r)
		case strings.HasPrefix(r.URL.Path, a2av0.RESTPathPrefix+"/"):
			e.version, e.opensStreamFirst = a2av0.Version, true
			oldREST.ServeHTTP(e, r)
		case r.URL.Path != "/":
			r.Header.Add("Accept", "application/json") // or the SDK puts a refusal inside a stream, under 200
			rest.ServeHTTP(e, r)
		case !strings.HasPrefix(askedVersion(r), "1") && strings.Contains(peek(body).Method, "/"):
			e.version = a2av0.Version
			oldRPC.ServeHTTP(e, r)
		default:
			rpc.ServeHTTP(e, r)
		}
	})

	mux := http.NewServeMux()
	mux.HandleFunc("GET /a2a/{person}/{agent}"+a2asrv.WellKnownAgentCardPath, t.serveCard)
	mux.HandleFunc("GET /a2a/{person}/{agent}", t.serveCard) // where the Go client looks, given the endpoint
	mux.Handle("GET /a2a/{person}/{agent}/files/{id}", t.admit(t.fileHandler(sendFile)))
	mux.Handle("POST /a2a/{person}/{agent}/files", t.admit(t.fileHandler(takeFile)))
	mux.Handle("/a2a/{person}/{agent}", protocol)
	mux.Handle("/a2a/{person}/{agent}/{path...}", protocol)
	return bearer.SameOrigin(mux, t.turnAway)
}

// admit finds out who is calling whom.
func (t *Transport) admit(serve func(*exchange, *http.Request)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		e := &exchange{transport: t, request: r, version: sdk.Version}
		var err error
		if e.me, err = t.Gate.Bearer(r, caller.A2A); err == nil {
			e.agent, err = addressedAgent(r)
		}
		if err != nil {
			t.turnAway(w, r, err)
			return
		}
		e.Response = bearer.Respond(e.me, w, r, t.turnAway)
		if !spokenVersion.MatchString(askedVersion(r)) {
			e.err = sdk.NewError(sdk.ErrVersionNotSupported, "This endpoint speaks A2A 1.0 and 0.3.")
		}
		w.Header().Set("Cache-Control", "no-store")
		serve(e, r)
	}
}

func askedVersion(r *http.Request) string {
	return strings.TrimSpace(cmp.Or(r.Header.Get(sdk.SvcParamVersion), r.URL.Query().Get(sdk.SvcParamVersion)))
}

func addressedAgent(r *http.Request) (string, error) {
	named, err := address.Parse(r.PathValue("person") + "/" + r.PathValue("agent"))
	if err != nil || named.Agent == "" || named.Session != "" {
		return "", refusal.NoSuch("agent")
	}
	return named.String(), nil
}

func (t *Transport) endpoint(address string) string { return agent.Endpoint(t.URL, address) }

// peeked is the parts of a JSON-RPC request that the SDK does not pass on.
type peeked struct {
	Method string `json:"method"`
	Params struct {
		Status any `json:"status"`
	} `json:"params"`
}

func peek(body []byte) (request peeked) {
	_ = json.Unmarshal(body, &request, jsonio.Lenient) // the SDK reports what is wrong with it
	return request
}

// readBody also notes broken Unicode, which the SDK's decoder would silently replace.
func readBody(e *exchange, admitted *overload.Body) ([]byte, error) {
	body, err := admitted.JSON()
	if err != nil {
		return nil, err
	}
	body, e.inline = inline.Extract(bytes.TrimPrefix(body, []byte("\uFEFF")), fileBytes)
	if len(body) > 0 && !jsontext.Value(body).IsValid() && jsontext.Value(body).IsValid(jsonio.Lenient) {
		e.err = refusal.New(refusal.Invalid, "The request holds broken Unicode, or the same name twice in an object.")
	}
	return body, nil
}
