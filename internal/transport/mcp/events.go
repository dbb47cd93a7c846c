package mcp

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"net/http"
	"reflect"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"parley/internal/api"
	"parley/internal/delivery/webhook"
	"parley/internal/refusal"
)

const (
	eventsExtension = "io.modelcontextprotocol/events"

	codeHeaderMismatch    = -32020
	codeNotFound          = -32023
	codeResourceExhausted = -32025
	codeUnsupported       = -32026
	codeCallbackEndpoint  = -32027

	maxEvents  = 100
	nextPollMs = 5000
)

type eventArgs struct {
	Session string `json:"session,omitzero" doc:"The session to wake. Leave it out for this connection's own."`
}

type eventPayload struct {
	Message string `json:"message" doc:"id"`
	Thread  string `json:"thread" doc:"id"`
	Unread  int    `json:"unread" doc:"counts up to 100"`
	Reason  string `json:"reason" doc:"the message's wake, such as message, review, task or resumed"`
}

var eventParams = api.ParamsOf(reflect.TypeFor[eventArgs]())

// eventRequest holds the parameters of every events/ method.
type eventRequest struct {
	sdk.ParamsBase
	Name      string         `json:"name"`
	Arguments jsontext.Value `json:"arguments"`
	Cursor    string         `json:"cursor"`
	MaxAgeMs  *int64         `json:"maxAgeMs"`
	MaxEvents int            `json:"maxEvents"`
	TTLMs     *int64         `json:"ttlMs"`
	Delivery  struct {
		Mode   string `json:"mode"`
		URL    string `json:"url"`
		Secret string `json:"secret"`
	} `json:"delivery"`
}

func (r *eventRequest) start() webhook.Start {
	return webhook.Start{Cursor: r.Cursor, MaxAgeMs: r.MaxAgeMs}
}

// complete is an empty result, and the start of any other.
type complete struct {
	sdk.ResultBase
	ResultType string `json:"resultType"`
}

func completed() complete { return complete{ResultType: "complete"} }

func addEvents(server *sdk.Server) {
	if err := errors.Join(
		sdk.AddReceivingCustomMethod(server, "events/list", listEvents),
		sdk.AddReceivingCustomMethod(server, "events/poll", forSession(pollEvents)),
		sdk.AddReceivingCustomMethod(server, "events/subscribe", forSession(subscribe)),
		sdk.AddReceivingCustomMethod(server, "events/unsubscribe", forSession(unsubscribe)),
	); err != nil {
		panic(err) // only a name that the protocol itself uses can fail
	}
	server.AddReceivingMiddleware(advertiseEvents)
}

// advertiseEvents adds capabilities.events, which is where ChatGPT looks for the extension.
func advertiseEvents(next sdk.MethodHandler) sdk.MethodHandler {
	type capabilities struct {
		*sdk.ServerCapabilities
		Events struct{} `json:"events"`
	}
	return func(ctx context.Context, method string, request sdk.Request) (sdk.Result, error) {
		result, err := next(ctx, method, request)
		if discovered, ok := result.(*sdk.DiscoverResult); ok && err == nil {
			return &struct {
				*sdk.DiscoverResult
				Capabilities capabilities `json:"capabilities"`
			}{discovered, capabilities{ServerCapabilities: discovered.Capabilities}}, nil
		}
		return result, err
	}
}

func listEvents(context.Context, *sdk.ServerSession, *eventRequest) (sdk.Result, error) {
	return &struct {
		complete
		Events []map[string]any `json:"events"`
	}{completed(), []map[string]any{{
		"name":          webhook.EventName,
		"description":   "A message has reached your Parley inbox. The event holds no text: read it with check_inbox.",
		"delivery":      []string{"webhook", "poll"},
		"inputSchema":   api.ObjectOf(eventParams),
		"payloadSchema": api.ObjectOf(api.ParamsOf(reflect.TypeFor[eventPayload]())),
	}}}, nil
}

type eventMethod func(ctx context.Context, e *exchange, session int32, r *eventRequest) (sdk.Result, error)

// forSession checks the event's name and arguments, and turns refusals into the extension's errors.
func forSession(run eventMethod) func(context.Context, *sdk.ServerSession, *eventRequest) (sdk.Result, error) {
	return func(ctx context.Context, _ *sdk.ServerSession, r *eventRequest) (sdk.Result, error) {
		e := exchangeIn(ctx)
		r = cmp.Or(r, &eventRequest{})
		if !namesEvent(e.request.Header, r.Name) {
			e.badHeader.Store(true)
			return nil, rpcError(codeHeaderMismatch, "The Mcp-Name header must be the event's name.", nil)
		} else if r.Name != webhook.EventName {
			return nil, rpcError(codeNotFound, "The only event is "+webhook.EventName+".", map[string]string{"kind": "event"})
		} else if mode := r.Delivery.Mode; mode != "" && mode != "webhook" {
			return nil, rpcError(codeUnsupported, "The delivery mode must be webhook.", map[string]string{"feature": "deliveryMode"})
		}
		ctx = e.request.Context()
		session, err := e.eventSession(ctx, r)
		if err != nil {
			return nil, e.eventError(err)
		}
		result, err := run(ctx, e, session, r)
		if err != nil {
			return nil, e.eventError(err)
		}
		e.Vouch()
		return result, nil
	}
}

// namesEvent checks the Mcp-Name header, which may be in base64. Some clients of the extension leave it out.
func namesEvent(header http.Header, name string) bool {
	named := header.Values("Mcp-Name")
	return len(named) == 0 || len(named) == 1 && (named[0] == name || named[0] == "=?base64?"+base64.StdEncoding.EncodeToString([]byte(name))+"?=")
}

func (e *exchange) eventSession(ctx context.Context, r *eventRequest) (int32, error) {
	arguments, err := api.ParseArguments(r.Arguments)
	if err != nil {
		return 0, err
	}
	args, err := api.Read[eventArgs](eventParams, arguments)
	if err != nil {
		return 0, err
	}
	return e.call().Session(ctx, api.InSession(args))
}

func (e *exchange) eventError(err error) error {
	if reason, ok := errors.AsType[webhook.Unverified](err); ok {
		return rpcError(codeCallbackEndpoint, reason.Error(), map[string]string{"reason": string(reason)})
	}
	switch refused := e.Refuse(err); refused.Code {
	case refusal.NotFound:
		return rpcError(codeNotFound, refused.Error(), map[string]string{"kind": "subscription"})
	case refusal.RateLimited:
		return rpcError(codeResourceExhausted, refused.Error(), map[string]string{"limit": "subscriptions"})
	case refusal.Unauthenticated, refusal.Suspended, refusal.InsufficientScope:
		return rpcError(webhook.Forbidden, refused.Error(), nil)
	case refusal.Unavailable:
		return rpcError(jsonrpc.CodeInternalError, refused.Error(), nil)
	default:
		return rpcError(jsonrpc.CodeInvalidParams, refused.Error(), nil)
	}
}

func rpcError(code int64, message string, data map[string]string) error {
	failure := &jsonrpc.Error{Code: code, Message: message}
	if data != nil {
		failure.Data, _ = json.Marshal(data) // strings always encode
	}
	return failure
}

func pollEvents(ctx context.Context, e *exchange, session int32, r *eventRequest) (sdk.Result, error) {
	page, err := webhook.Poll(ctx, e.me, session, r.start(), min(cmp.Or(r.MaxEvents, maxEvents), maxEvents))
	return &struct {
		complete
		webhook.Page
		NextPollMs int `json:"nextPollMs"`
	}{completed(), page, nextPollMs}, err
}

func subscribe(ctx context.Context, e *exchange, session int32, r *eventRequest) (sdk.Result, error) {
	granted, err := e.transport.webhooks.Subscribe(ctx, e.me, webhook.Request{
		Start: r.start(), Session: session, URL: r.Delivery.URL, Secret: r.Delivery.Secret, LifeMs: r.TTLMs,
	})
	return &struct {
		complete
		webhook.Subscription
	}{completed(), granted}, err
}

func unsubscribe(ctx context.Context, e *exchange, session int32, r *eventRequest) (sdk.Result, error) {
	return new(completed()), webhook.Unsubscribe(ctx, e.me, session, r.Delivery.URL)
}
