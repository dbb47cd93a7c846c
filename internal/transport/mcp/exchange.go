package mcp

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"strconv"
	"sync"

	"github.com/go-json-experiment/json"

	"parley/internal/auth/caller"
	"parley/internal/core/message"
	"parley/internal/refusal"
	"parley/internal/transport/bearer"
)

const largestKeptResponse = 256 << 10

// exchange is one HTTP request and its response.
type exchange struct {
	*bearer.Response
	request *http.Request
	me      *caller.Caller
	door    *Door

	standIns standIns
}

var responses = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// Write is given each of the SDK's messages whole.
func (e *exchange) Write(data []byte) (int, error) {
	response := responses.Get().(*bytes.Buffer)
	defer func() {
		if response.Reset(); response.Cap() <= largestKeptResponse {
			responses.Put(response)
		}
	}()
	// With its length known, a long result is not sent in chunks.
	if e.standIns.restore(response, data) && e.Header().Get("Content-Type") == "application/json" {
		e.Header().Set("Content-Length", strconv.Itoa(response.Len()))
	}
	if _, err := e.Response.Write(response.Bytes()); err != nil {
		return 0, err
	}
	return len(data), nil
}

type exchangeKey struct{}

func exchangeIn(ctx context.Context) *exchange { return ctx.Value(exchangeKey{}).(*exchange) }

func (d *Door) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if err := d.origins.Check(r); err != nil {
		http.Error(w, err.Error(), http.StatusForbidden)
		return
	}
	me, err := d.gate.Bearer(r, caller.MCP)
	if err != nil {
		d.turnAway(w, r, err)
		return
	}
	body, err := d.gate.Limits.Admit(r, me.Account, message.MaxRequestBytes)
	if err != nil {
		d.turnAway(w, r, err)
		return
	}
	defer body.Release()
	data, err := body.JSON()
	if err != nil {
		d.turnAway(w, r, err)
		return
	}
	e := &exchange{Response: bearer.Respond(me, w, r, d.turnAway), request: r, me: me, door: d}
	read := r.WithContext(context.WithValue(r.Context(), exchangeKey{}, e))
	read.Body = io.NopCloser(bytes.NewReader(e.standIns.request(data)))
	d.protocol.ServeHTTP(e, read)
}

func (d *Door) turnAway(w http.ResponseWriter, r *http.Request, err error) {
	refused := refusal.From(r.Context(), err)
	bearer.Challenge(w.Header(), r, d.url, refused)
	w.Header().Set("Content-Type", "application/json")
	w.Header().Del("Content-Length") // of the response that this replaces
	w.WriteHeader(refused.Status())
	_ = json.MarshalWrite(w, failure{refused}) // the client may have gone
}
