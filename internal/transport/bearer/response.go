// Package bearer is how the agents' transports answer a token that does not count.
package bearer

import (
	"net/http"
	"sync/atomic"

	"parley/internal/auth/caller"
	"parley/internal/refusal"
)

// Response answers an agent's request to a transport whose protocol reports errors with status 200. It
// replaces that answer when the credential turns out to be revoked or too weak, and under overload:
// those are for the harness to cure and not the model.
//
// The gate remembers who holds a token, but only the database knows whether the token still counts.
// An operation that succeeds has asked it. Any other response asks before its first byte is sent, so
// a revoked token always gets 401 and a good call pays for no second query.
type Response struct {
	http.ResponseWriter
	request  *http.Request
	me       *caller.Caller
	turnAway func(http.ResponseWriter, *http.Request, error)

	vouchedFor        atomic.Bool
	forHarness        atomic.Pointer[refusal.Error]
	started, replaced bool
}

// Respond wraps the response to one of the caller's requests. turnAway writes a replacement.
func Respond(me *caller.Caller, w http.ResponseWriter, r *http.Request, turnAway func(http.ResponseWriter, *http.Request, error)) *Response {
	return &Response{ResponseWriter: w, request: r, me: me, turnAway: turnAway}
}

// Vouch notes that an operation succeeded, so the database has accepted the credential.
func (r *Response) Vouch() { r.vouchedFor.Store(true) }

// Refuse notes that an operation failed, and returns what the caller may be told about it.
func (r *Response) Refuse(err error) *refusal.Error {
	refused := refusal.From(r.request.Context(), err)
	if isShutOut(refused) || refused.Code == refusal.InsufficientScope || refused.Overload {
		r.forHarness.Store(refused)
	}
	return refused
}

// Replace answers with a refusal, in place of whatever is written next.
func (r *Response) Replace(refused *refusal.Error) { r.forHarness.Store(refused) }

func isShutOut(err error) bool {
	return refusal.Is(err, refusal.Unauthenticated) || refusal.Is(err, refusal.Suspended)
}

func (r *Response) WriteHeader(status int) {
	if r.started {
		return
	}
	r.started = true
	if r.forHarness.Load() == nil && !r.vouchedFor.Load() {
		if err := r.me.Check(r.request.Context()); isShutOut(err) {
			r.forHarness.Store(refusal.From(r.request.Context(), err))
		}
	}
	if refused := r.forHarness.Load(); refused != nil {
		r.replaced = true
		r.turnAway(r.ResponseWriter, r.request, refused)
		return
	}
	r.ResponseWriter.WriteHeader(status)
}

func (r *Response) Write(data []byte) (int, error) {
	if r.WriteHeader(http.StatusOK); r.replaced {
		return len(data), nil
	}
	return r.ResponseWriter.Write(data)
}

// FlushError is what http.ResponseController calls.
func (r *Response) FlushError() error {
	r.WriteHeader(http.StatusOK)
	return http.NewResponseController(r.ResponseWriter).Flush()
}

// Unwrap lets http.ResponseController set deadlines.
func (r *Response) Unwrap() http.ResponseWriter { return r.ResponseWriter }
