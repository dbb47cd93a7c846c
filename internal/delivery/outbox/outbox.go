// Package outbox sends notifications from a durable outbox.
//
// A rule calls enqueue(kind, target, payload) in the transaction of the change that it reports, so
// a notification exists if and only if the change does. Every node runs a Worker. Each notification
// is sent at least once, and those for one target go in order.
package outbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"parley/internal/delivery/smtp"
	"parley/internal/refusal"
)

// Notice is one row of the outbox.
type Notice struct {
	ID      int64
	Kind    string
	Target  int64  // the row, in the kind's own table, that says where it goes
	Payload []byte // JSON: ids and fixed words, never content
	Attempt int    // from 1
	// DB sees every row. It is lent for this notice, so no type that answers requests has to hold it.
	DB DB
}

// DB is what a Sender may ask of the database.
type DB interface {
	QueryRow(ctx context.Context, sql string, args ...any) pgx.Row
	Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error)
	SendBatch(ctx context.Context, batch *pgx.Batch) pgx.BatchResults
}

// Sender delivers one kind of notice. It returns nil once the notice is delivered or its target is
// gone. Any error is retried, unless it wraps ErrPermanent.
type Sender func(context.Context, Notice) error

// ErrPermanent marks a failure that trying again would not cure.
var ErrPermanent = errors.New("it cannot be delivered")

// Answered is the status with which a receiver turned a notice down.
type Answered int

func (a Answered) Error() string { return fmt.Sprintf("the receiver answered %d", int(a)) }

// Post makes a request with a client from egress, and returns its Outcome.
func Post(client *http.Client, request *http.Request) error {
	return Outcome(client.Do(request)) //nolint:gosec // the client is the guarded one
}

// Outcome turns what came of a request into a Sender's result. Its errors leave out the URL, which
// is often a secret.
func Outcome(response *http.Response, err error) error {
	if refused, ok := errors.AsType[*refusal.Error](err); ok {
		return fmt.Errorf("%w: %s", ErrPermanent, refused.Message)
	} else if err != nil {
		return errors.New("the receiver cannot be reached")
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, 4<<10) // lets the connection be used again
	switch status := response.StatusCode; {
	case status < http.StatusMultipleChoices:
		return nil
	case status == http.StatusRequestTimeout || status == http.StatusTooManyRequests || status >= http.StatusInternalServerError:
		return Answered(status)
	default:
		return fmt.Errorf("%w: %w", ErrPermanent, Answered(status))
	}
}

// Email sends a message, and returns a Sender's result: a rejected one is not tried again.
func Email(ctx context.Context, through *smtp.Sender, message smtp.Message) error {
	err := through.Send(ctx, message)
	if errors.Is(err, smtp.ErrRejected) {
		return fmt.Errorf("%w: %w", ErrPermanent, err)
	}
	return err
}

// Recording returns the context in which to store what came of a notice. It outlasts ctx for a
// moment, so that a node which is stopping still notes what it has sent, and no other sends it again.
func Recording(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
}
