// Package rest serves the operations of package api as a plain HTTP API, and describes them in OpenAPI.
// It is the same resource as /mcp, so the same tokens and scopes work.
package rest

import (
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"

	"parley/internal/api"
	"parley/internal/api/service"
	"parley/internal/auth/caller"
	"parley/internal/delivery/live"
	"parley/internal/refusal"
	"parley/internal/transport/bearer"
)

// limitRetryAfter is the seconds to wait after a limit on an account, which lasts up to an hour.
// The server asks for fewer when it is only busy.
const limitRetryAfter = "60"

// Transport serves everything under api.Prefix.
type Transport struct {
	Gate    *caller.Gate
	Service *service.Service
	Hub     *live.Hub
	URL     *url.URL
	Version string
	// Heartbeat is how often a quiet stream of events shows that it is alive.
	Heartbeat time.Duration
}

// route is one method and path, which needs an agent's token.
type route struct {
	method, path string
	// serve answers the request, unless it returns an error, which it must do before it writes.
	serve func(*exchange) error
	// describe is its entry in the OpenAPI document, which adds the method, the path and the refusals.
	describe describer
}

// routes is the whole API, but for its own description.
func routes() []route {
	all := []route{
		{http.MethodGet, api.EventsPath, streamEvents, describeEvents},
		{http.MethodPost, api.FilesPath, uploadFile, describeUpload},
		{http.MethodGet, api.FilesPath + "/{id}", downloadFile, describeDownload},
		{http.MethodDelete, api.FilesPath + "/{id}", deleteUpload, describeDeletion},
	}
	for _, operation := range api.Operations {
		all = append(all, route{operation.Method, operation.Path, serveOperation(operation), describeOperation(operation)})
	}
	return all
}

// Handler routes requests.
func (t *Transport) Handler() http.Handler {
	mux := http.NewServeMux()
	for _, route := range routes() {
		mux.Handle(route.method+" "+api.Prefix+route.path, t.admit(route.serve))
	}
	document := sync.OnceValues(func() ([]byte, error) { return t.document().MarshalJSON() })
	mux.HandleFunc("GET "+api.Prefix+documentPath, func(w http.ResponseWriter, r *http.Request) {
		if encoded, err := document(); err != nil {
			t.refuse(w, r, err)
		} else {
			writeJSON(w, encoded)
		}
	})
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) { t.noRoute(mux, w, r) })
	return bearer.SameOrigin(mux, t.refuse)
}

// noRoute answers as the mux would, but in JSON.
func (t *Transport) noRoute(mux *http.ServeMux, w http.ResponseWriter, r *http.Request) {
	var allowed []string
	for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodDelete} {
		if _, pattern := mux.Handler(&http.Request{Method: method, URL: r.URL}); pattern != "/" {
			allowed = append(allowed, method)
		}
	}
	if allowed == nil {
		t.refuse(w, r, refusal.NoSuch("route").Then("See %s%s%s.", t.URL, api.Prefix, documentPath))
		return
	}
	w.Header().Set("Allow", strings.Join(allowed, ", "))
	bearer.WriteRefusal(w, http.StatusMethodNotAllowed,
		refusal.New(refusal.Invalid, "This route does not take that method.").Then("Use %s.", strings.Join(allowed, " or ")))
}

// exchange is one request of an agent's, and its response.
type exchange struct {
	*bearer.Response
	transport *Transport
	request   *http.Request
	me        *caller.Caller
}

func (t *Transport) admit(serve func(*exchange) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		me, err := t.Gate.Bearer(r, caller.MCP)
		if err != nil {
			t.refuse(w, r, err)
			return
		}
		e := &exchange{Response: bearer.Respond(me, w, r, t.refuse), transport: t, request: r, me: me}
		if err := serve(e); err != nil {
			t.refuse(e, r, e.Refuse(err))
		}
	}
}

func (t *Transport) refuse(w http.ResponseWriter, r *http.Request, err error) {
	refused := refusal.From(r.Context(), err)
	if w.Header().Del("Retry-After"); refused.Code == refusal.RateLimited && !refused.Overload {
		w.Header().Set("Retry-After", limitRetryAfter)
	}
	bearer.Refuse(w, r, t.URL, refused)
}

func (e *exchange) call() *service.Call {
	return &service.Call{Service: e.transport.Service, Me: e.me, Header: e.request.Header}
}

// answer writes the result of an operation that has succeeded.
func (e *exchange) answer(result any) error {
	encoded, err := json.Marshal(result)
	if err == nil {
		e.Vouch()
		writeJSON(e, encoded)
	}
	return err
}

func writeJSON(w http.ResponseWriter, encoded []byte) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", strconv.Itoa(len(encoded)))
	_, _ = w.Write(encoded) // the client may have gone
}
