package mcp

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"sync/atomic"

	"parley/internal/api"
	"parley/internal/api/service"
	"parley/internal/auth/caller"
	"parley/internal/core/message"
	"parley/internal/input/inline"
	"parley/internal/transport/bearer"
)

// exchange is one HTTP request and its response.
type exchange struct {
	*bearer.Response
	request   *http.Request
	me        *caller.Caller
	transport *Transport
	inline    inline.Files
	// badHeader is set by a method that finds a header wrong, for which the SDK would answer 200.
	badHeader atomic.Bool
}

type exchangeKey struct{}

func exchangeIn(ctx context.Context) *exchange { return ctx.Value(exchangeKey{}).(*exchange) }

func (e *exchange) call() *service.Call {
	return &service.Call{Service: e.transport.service, Me: e.me, Header: e.request.Header, Inline: e.inline, ShowsPictures: true}
}

func (t *Transport) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if err := t.origins.Check(r); err != nil {
		http.Error(w, err.Error(), http.StatusForbidden)
		return
	}
	me, err := t.gate.Bearer(r, caller.MCP)
	if err != nil {
		t.turnAway(w, r, err)
		return
	}
	admitted, err := t.gate.Limits.Admit(r, me.Account, message.MaxRequestBytes)
	if err != nil {
		t.turnAway(w, r, err)
		return
	}
	defer admitted.Release()
	body, err := admitted.JSON()
	if err != nil {
		t.turnAway(w, r, err)
		return
	}
	e := &exchange{Response: bearer.Respond(me, w, r, t.turnAway), request: r, me: me, transport: t}
	body, e.inline = inline.Extract(body, api.FileContents)
	var call plainCall
	if operation := readPlainCall(r, body, &call); operation != nil {
		e.answer(&call, e.run(operation, call.Params.Arguments))
	} else {
		e.passToSDK(body)
	}
}

func (e *exchange) passToSDK(body []byte) {
	r := e.request.Clone(context.WithValue(e.request.Context(), exchangeKey{}, e))
	r.Body = io.NopCloser(bytes.NewReader(body))
	// The SDK insists on both, though it answers in JSON, which is all that a plain HTTP client asks for.
	r.Header.Set("Accept", "application/json, text/event-stream")
	e.transport.protocol.ServeHTTP(&rpcErrors{exchange: e, body: body}, r)
}

func (t *Transport) turnAway(w http.ResponseWriter, r *http.Request, err error) {
	bearer.Refuse(w, r, t.url, err)
}
