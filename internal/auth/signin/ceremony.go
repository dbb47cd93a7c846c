package signin

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"

	"parley/internal/jsonio"
	"parley/internal/keyring"
)

// ceremony is a browser's trip to an authenticator or a provider. What it must remember meanwhile
// is found and sealed by the browser's cookie, so no other browser can finish it.
type ceremony struct {
	*Methods
	browser Browser
	// kind says what the trip is for. id is the challenge or state that comes back with the answer.
	kind, id string
}

func (c ceremony) derive(use string) []byte {
	mac := hmac.New(sha256.New, []byte(c.browser.Cookie))
	mac.Write([]byte("ceremony " + use + " " + c.kind + " " + c.id))
	return mac.Sum(nil)
}

func (c ceremony) begin(ctx context.Context, state any) error {
	plain, err := json.Marshal(state, jsonio.Stable)
	if err != nil {
		return err
	}
	key, err := keyring.KeyFrom(c.derive("key"))
	if err != nil {
		return err
	}
	return c.gate.DB.Anonymous().Call(ctx, nil, "begin_ceremony($1, $2, $3)", c.derive("proof"), key.Seal(uuid.Nil, c.kind, plain), c.browser.Client)
}

func (c ceremony) end(ctx context.Context, state any) error {
	var sealed []byte
	if err := c.gate.DB.Anonymous().Call(ctx, &sealed, "end_ceremony($1)", c.derive("proof")); err != nil {
		return err
	}
	key, err := keyring.KeyFrom(c.derive("key"))
	if err != nil {
		return err
	}
	plain, err := key.Open(uuid.Nil, c.kind, sealed)
	if err != nil {
		return err
	}
	return json.Unmarshal(plain, state)
}
