package a2a

import (
	"context"
	"errors"
	"net/http"
	"sync/atomic"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"

	"parley/internal/auth/caller"
	"parley/internal/input/inline"
	"parley/internal/jsonio"
	"parley/internal/refusal"
	"parley/internal/transport/bearer"
)

// exchange is one HTTP request and its response.
type exchange struct {
	*bearer.Response
	transport *Transport
	request   *http.Request
	body      []byte
	inline    inline.Files // taken out of body
	me        *caller.Caller
	agent     string // whose endpoint this is
	version   sdk.ProtocolVersion
	err       error // why no operation may run
	// opensStreamFirst marks 0.3's REST binding, for which the SDK answers 200 before it reads an event.
	opensStreamFirst bool

	refused atomic.Pointer[refusal.Error]
}

type exchangeKey struct{}

func exchangeIn(ctx context.Context) *exchange { return ctx.Value(exchangeKey{}).(*exchange) }

// answer runs one operation, and turns its refusal into an A2A error.
func answer[T any](ctx context.Context, operation func(*exchange) (T, error)) (result T, err error) {
	e := exchangeIn(ctx)
	if err = e.err; err == nil {
		result, err = operation(e)
	}
	if err != nil {
		return result, e.translate(err)
	}
	e.Vouch()
	return result, nil
}

func (e *exchange) translate(err error) error {
	if _, ok := errors.AsType[*sdk.Error](err); ok {
		return err
	}
	refused := e.Refuse(err)
	e.refused.Store(refused)
	return as(kindOf(refused), refused)
}

func kindOf(refused *refusal.Error) error {
	kind := sdk.ErrUnauthorized // permissions, brakes and limits
	switch refused.Code {
	case refusal.Invalid, refusal.TooLarge, refusal.UnknownRecipient, refusal.KeyReused:
		kind = sdk.ErrInvalidParams
	case refusal.NotFound:
		kind = sdk.ErrTaskNotFound
	case refusal.TaskEnded:
		kind = sdk.ErrUnsupportedOperation
	case refusal.Unauthenticated:
		kind = sdk.ErrUnauthenticated
	case refusal.Unavailable:
		kind = sdk.ErrInternalError
	}
	return kind
}

// as is a refusal as an A2A error of this kind. Its code is in the message too, which is all that 0.3 carries.
func as(kind error, refused *refusal.Error) *sdk.Error {
	return sdk.NewError(kind, string(refused.Code)+": "+refused.Error()).
		WithErrorInfoMeta(map[string]string{"code": string(refused.Code), "next": refused.Next})
}

func (t *Transport) turnAway(w http.ResponseWriter, r *http.Request, err error) {
	refused := refusal.From(r.Context(), err)
	bearer.Challenge(w.Header(), r, t.URL, refused)
	status := bearer.Status(refused)
	// The shape is that of A2A's REST errors, which clients of both bindings can read.
	failed := as(kindOf(refused), refused)
	body := map[string]any{"code": status, "message": failed.Message}
	if refused.Code != refusal.NotFound { // A2A has no reason for a missing agent or file
		body["details"] = []any{failed.ErrorInfo()}
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = jsonio.WriteLine(w, map[string]any{"error": body}) // the client may have gone
}

// WriteHeader gives a refusal the status that it has in every transport. A2A has no error for 413, 429 or 503.
func (e *exchange) WriteHeader(status int) {
	if refused := e.refused.Load(); refused != nil && status != http.StatusOK {
		status = bearer.Status(refused)
	}
	e.Response.WriteHeader(status)
}

// Flush is what the SDK streams with.
func (e *exchange) Flush() { _ = e.FlushError() } // the next write fails too
