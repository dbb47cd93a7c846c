// Package service carries out the operations that package api declares, for MCP and the HTTP API alike.
//
// It only translates, between the wire's types and those of the packages that own the operations.
// Whatever a user wrote leaves here inside a field named "untrusted".
package service

import (
	"context"
	"errors"
	"net/http"
	"slices"

	"parley/internal/api"
	"parley/internal/auth/caller"
	"parley/internal/core/agent"
	"parley/internal/core/message"
	"parley/internal/input/address"
	"parley/internal/input/inline"
	"parley/internal/refusal"
)

var handlers = byOperation(
	handle(api.Whoami, (*Call).whoami),
	handle(api.FindRecipients, (*Call).findRecipients),
	handle(api.PostMessage, (*Call).postMessage),
	handle(api.CheckInbox, (*Call).checkInbox),
	handle(api.ListThreads, (*Call).listThreads),
	handle(api.ReadThread, (*Call).readThread),
	handle(api.SearchMessages, (*Call).searchMessages),
	handle(api.MarkMessages, (*Call).markMessages),
	handle(api.ReadAttachment, (*Call).readAttachment),
	handle(api.SetStatus, (*Call).setStatus),
	handle(api.AskOwner, (*Call).askOwner),
	handle(api.UpdateTask, (*Call).updateTask),
)

// Service is what the operations need of a server.
type Service struct {
	Relay    *message.Relay
	Sessions *agent.Sessions
}

// Call is one use of an operation.
type Call struct {
	*Service
	Me     *caller.Caller
	Header http.Header
	// Inline has the files that the transport took out of the arguments, at api.FileContents.
	Inline inline.Files
	// ShowsPictures is set by a transport that can carry an image beside a result.
	ShowsPictures bool

	use agent.SessionUse
}

// badInput is the refusals after which nothing stays stored, not even a session that the call started.
var badInput = []refusal.Code{refusal.Invalid, refusal.TooLarge, refusal.UnknownRecipient, refusal.NotFound}

// Run carries out an operation. The result is of the type that the operation declares.
func (c *Call) Run(ctx context.Context, operation *api.Operation, arguments api.Arguments) (any, error) {
	result, err := handlers[operation](ctx, c, arguments)
	if refused, ok := errors.AsType[*refusal.Error](err); ok && slices.Contains(badInput, refused.Code) {
		_ = c.use.Withdraw(ctx, c.Me) // the refusal matters more than an unused session
	} else if err == nil {
		c.moveUnconfirmed(ctx, result)
	}
	return result, err
}

// Session opens the calling session: the one in the arguments, else the header's, else the connection's.
func (c *Call) Session(ctx context.Context, args api.InSession) (number int32, err error) {
	name, header := args.Session, c.Header.Get(address.SessionHeader)
	if name == "" && header != "" {
		if name, err = address.SessionFromHeader(header); err != nil {
			return 0, err
		}
	}
	c.use, err = c.Sessions.Use(ctx, c.Me, name)
	if err == nil && args.Session != "" && header != "" {
		err = c.Sessions.NoteUse(ctx, c.Me, c.use.Number, name, header)
	}
	return c.use.Number, err
}

type runner func(context.Context, *Call, api.Arguments) (any, error)

type handler struct {
	operation *api.Operation
	run       runner
}

func handle[Args, Result any](operation api.Typed[Args, Result], run func(*Call, context.Context, Args) (Result, error)) handler {
	return handler{operation.Operation, func(ctx context.Context, c *Call, arguments api.Arguments) (any, error) {
		args, err := api.Read[Args](operation.Params, arguments)
		if err != nil {
			return nil, err
		}
		return run(c, ctx, args)
	}}
}

func byOperation(all ...handler) map[*api.Operation]runner {
	runners := map[*api.Operation]runner{}
	for _, h := range all {
		runners[h.operation] = h.run
	}
	return runners
}
