package signin

import (
	"context"
	"crypto/rand"
	"fmt"
	"unicode/utf8"

	"golang.org/x/crypto/argon2"
	"golang.org/x/text/unicode/norm"

	"parley/internal/refusal"
)

const (
	minPasswordLength = 10
	maxPasswordBytes  = 1024

	recipeFormat = "argon2id m=%d t=%d salt=%s"
	memoryKiB    = 19 * 1024
	passes       = 2
)

// hashing bounds the memory that a flood of sign-ins can take.
var hashing = make(chan struct{}, 2)

// queue bounds how long they wait: its last place is about a second from the front.
var queue = make(chan struct{}, 64)

// Password is what the database needs to check a password later.
type Password struct {
	Recipe  string
	Derived []byte
}

// NewPassword hashes a password that someone has chosen.
func NewPassword(ctx context.Context, password string) (Password, error) {
	if utf8.RuneCountInString(password) < minPasswordLength {
		return Password{}, refusal.New(refusal.Invalid, "A password needs at least %d characters.", minPasswordLength).
			Then("A few unrelated words make a good one.")
	}
	recipe := newRecipe()
	derived, err := derive(ctx, recipe, password)
	return Password{Recipe: recipe, Derived: derived}, err
}

func newRecipe() string { return fmt.Sprintf(recipeFormat, memoryKiB, passes, rand.Text()) }

func derive(ctx context.Context, recipe, password string) ([]byte, error) {
	if len(password) > maxPasswordBytes {
		return nil, refusal.New(refusal.TooLarge, "A password can have at most %d bytes.", maxPasswordBytes)
	}
	var memory, time uint32
	var salt string
	if _, err := fmt.Sscanf(recipe, recipeFormat, &memory, &time, &salt); err != nil {
		return nil, fmt.Errorf("reading a password recipe: %w", err)
	}
	select {
	case queue <- struct{}{}:
		defer func() { <-queue }()
	default:
		return nil, refusal.ServerBusy("Too many people are signing in at once.").Then("Try again in a moment.")
	}
	select {
	case hashing <- struct{}{}:
		defer func() { <-hashing }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	// Keyboards compose the same accented letter in different ways.
	return argon2.IDKey([]byte(norm.NFKC.String(password)), []byte(salt), time, memory, 1, 32), nil
}
