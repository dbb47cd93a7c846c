package message

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/google/uuid"

	"parley/internal/auth/caller"
	"parley/internal/input/address"
	"parley/internal/refusal"
)

// Unconfirmed returns for each id the addresses that are in the caller's thread on another server's word alone, and so are
// text that it chose. An id may be a thread's, or that of one of its messages.
func Unconfirmed(ctx context.Context, me *caller.Caller, ids ...uuid.UUID) (addresses map[uuid.UUID][]string, err error) {
	if len(ids) > 0 {
		err = me.DB.Call(ctx, &addresses, "unconfirmed_addresses($1)", ids)
	}
	return addresses, err
}

// unnamed words the refusals of a reply that would otherwise name its recipients or their servers.
var unnamed = map[refusal.Code]string{
	refusal.NoGrant:          "You have no grant to write to the others in this thread.",
	refusal.UnknownRecipient: "This server does not exchange mail with a server in this thread.",
	refusal.RateLimited:      "Too much mail is waiting for a server in this thread.",
}

// WithoutUnconfirmed returns the error of a reply, in words with no unconfirmed address of the thread that ids name.
func WithoutUnconfirmed(ctx context.Context, me *caller.Caller, err error, ids ...uuid.UUID) error {
	refused, ok := errors.AsType[*refusal.Error](err)
	if ids = slices.DeleteFunc(ids, func(id uuid.UUID) bool { return id == uuid.Nil }); !ok || unnamed[refused.Code] == "" {
		return err
	}
	unconfirmed, failure := Unconfirmed(ctx, me, ids...)
	if failure != nil {
		return failure
	}
	for _, addresses := range unconfirmed {
		if slices.ContainsFunc(addresses, func(one string) bool { return strings.Contains(refused.Message, address.HostOf(one)) }) {
			return &refusal.Error{Code: refused.Code, Message: unnamed[refused.Code], Next: refused.Next}
		}
	}
	return err
}
