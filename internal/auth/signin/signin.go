// Package signin lets people sign up by invite, sign in and out, and manage their ways in and
// their email address.
package signin

import (
	"context"

	"parley/internal/auth/caller"
	"parley/internal/input/address"
)

// WithPassword opens a browser session and returns its cookie. Attempts are rate limited by handle
// and by client, which names the network address that they come from.
func WithPassword(ctx context.Context, gate *caller.Gate, handle, password, client string) (cookie string, err error) {
	return withPassword(ctx, gate, Browser{Client: client}, handle, password)
}

// ConfirmPassword renews the proof of a browser that is signed in, under the same limits.
func ConfirmPassword(ctx context.Context, gate *caller.Gate, b Browser, password string) error {
	_, err := withPassword(ctx, gate, b, b.Me.Address, password)
	return err
}

func withPassword(ctx context.Context, gate *caller.Gate, b Browser, handle, password string) (cookie string, err error) {
	if handle, err = address.Handle(handle); err != nil {
		return "", err
	}
	var recipe *string
	if err := gate.DB.Anonymous().Call(ctx, &recipe, "begin_sign_in($1, $2)", handle, b.Client); err != nil {
		return "", err
	}
	if recipe == nil {
		recipe = new(newRecipe()) // an unknown handle takes as long as a wrong password
	}
	derived, err := derive(ctx, *recipe, password)
	if err != nil {
		return "", err
	}
	return b.open(ctx, gate, "sign_in($1, $2, $3, $4, $5)", handle, b.Client, derived)
}

// Out ends the caller's browser session.
func Out(ctx context.Context, me *caller.Caller) error { return me.DB.Call(ctx, nil, "sign_out()") }
