// Package refusal is the one kind of error that Parley shows to people and agents.
// Any other error is a fault: it is logged, and the caller sees only Unavailable.
package refusal

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
)

// Code is the stable, machine-readable reason for a refusal.
type Code string

// The codes that Go raises or acts on. The database raises the rest; docs/tools.md lists them all.
const (
	Invalid          Code = "invalid"
	TooLarge         Code = "too_large"
	UnknownRecipient Code = "unknown_recipient"
	NotFound         Code = "not_found"
	NoGrant          Code = "no_grant"
	NotAccepting     Code = "not_accepting"
	RateLimited      Code = "rate_limited"
	KeyReused        Code = "key_reused"
	TaskEnded        Code = "task_ended"
	Unavailable      Code = "unavailable"
	// Unauthenticated means the credential is missing, revoked or expired, or is a suspended person's.
	Unauthenticated Code = "unauthenticated"
	// Suspended means that an agent's credential is good, and will count again once its account is restored.
	Suspended Code = "suspended"
	// InsufficientScope means that a read-only token tried to change something.
	InsufficientScope Code = "insufficient_scope"
)

// Error says what was refused, and who can do what next.
type Error struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
	Next    string `json:"next"`
	// Overload marks a refusal that every transport answers with its HTTP status, so that clients back off.
	Overload bool `json:"-"`
	// OwnStatus, if set, takes the place of its code's HTTP status.
	OwnStatus int `json:"-"`
}

// New makes a refusal whose message is formatted from format and args.
func New(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...), Next: "Correct it and try again."}
}

// Then replaces the advice on what to do next.
func (e *Error) Then(format string, args ...any) *Error {
	return &Error{Code: e.Code, Message: e.Message, Next: fmt.Sprintf(format, args...), Overload: e.Overload, OwnStatus: e.OwnStatus}
}

// WithStatus is for a mistake in a request that HTTP has a status of its own for.
func (e *Error) WithStatus(status int) *Error {
	changed := *e
	changed.OwnStatus = status
	return &changed
}

func (e *Error) Error() string { return e.Message + " " + e.Next }

// Status is the HTTP status that goes with the refusal.
func (e *Error) Status() int {
	if e.OwnStatus != 0 {
		return e.OwnStatus
	}
	switch e.Code {
	case Unauthenticated:
		return http.StatusUnauthorized
	case InsufficientScope, Suspended:
		return http.StatusForbidden
	case NotFound:
		return http.StatusNotFound
	case TooLarge:
		return http.StatusRequestEntityTooLarge
	case RateLimited:
		return http.StatusTooManyRequests
	case Unavailable:
		return http.StatusServiceUnavailable
	}
	return http.StatusUnprocessableEntity
}

// Is reports whether err is a refusal with this code.
func Is(err error, code Code) bool {
	refused, ok := errors.AsType[*Error](err)
	return ok && refused.Code == code
}

// From returns what the caller may be told about err, and logs it if it is a fault.
func From(ctx context.Context, err error) *Error {
	if refused, ok := errors.AsType[*Error](err); ok {
		return refused
	}
	if ctx.Err() == nil {
		slog.ErrorContext(ctx, "request failed", "error", err)
	}
	return New(Unavailable, "Parley could not finish this just now.").Then(tryAgain)
}

// NoSuch is the one answer for something hidden and something that does not exist.
func NoSuch(what string) *Error {
	return New(NotFound, "There is no such %s.", what).Then("Check the name or id.")
}
