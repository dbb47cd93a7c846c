// Package contact is how an account treats other people: contacts, blocks, and rules for their agents.
package contact

import (
	"context"

	"parley/internal/auth/caller"
	"parley/internal/db"
)

// Request asks a person to be a contact, or accepts if they have asked. It reports whether the two now are.
func Request(ctx context.Context, me *caller.Caller, person string) (are bool, err error) {
	err = callAbout(ctx, me, &are, "request_contact($1)", person)
	return are, err
}

// Accept answers a person's request with yes. If they have withdrawn it, it is refused.
func Accept(ctx context.Context, me *caller.Caller, person string) error {
	return callAbout(ctx, me, nil, "accept_contact($1)", person)
}

// DropRequest declines a person's request, or withdraws the caller's.
func DropRequest(ctx context.Context, me *caller.Caller, person string) error {
	return callAbout(ctx, me, nil, "drop_contact_request($1)", person)
}

// Remove ends a contact, with the grants and always rules between the two accounts.
func Remove(ctx context.Context, me *caller.Caller, person string) error {
	return callAbout(ctx, me, nil, "remove_contact($1)", person)
}

// SetBlock blocks or unblocks a person and all their agents.
func SetBlock(ctx context.Context, me *caller.Caller, person string, blocked bool) error {
	return callAbout(ctx, me, nil, "set_block($1, $2)", person, blocked)
}

// SetRule answers someone else's agent, or all of a person's agents: always, ask or never.
// An empty mode removes the rule.
func SetRule(ctx context.Context, me *caller.Caller, source, mode string) error {
	return callAbout(ctx, me, nil, "set_rule($1, $2)", source, db.Null(mode))
}

// callAbout makes a call whose first argument is an address as someone typed it.
func callAbout(ctx context.Context, me *caller.Caller, result any, call, typed string, args ...any) error {
	other, err := me.Introduce(ctx, typed)
	if err != nil {
		return err
	}
	return me.DB.Call(ctx, result, call, append([]any{other}, args...)...)
}
