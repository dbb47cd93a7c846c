package client

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"sync"

	"parley/internal/input/address"
	"parley/internal/refusal"
)

const maxRefusalBytes = 16 << 10

// transport adds the token and the session's name to each request, and renews a token that is
// turned away. A redirect is an error, so the token goes to no other address.
type transport struct {
	home    Home
	session string

	mu    sync.Mutex
	login Login
}

func (t *transport) RoundTrip(r *http.Request) (*http.Response, error) {
	t.mu.Lock()
	login := t.login
	t.mu.Unlock()
	response, err := t.send(r.Clone(r.Context()), login)
	if !refusal.Is(err, refusal.Unauthenticated) || login.RefreshToken == "" || r.GetBody == nil {
		return response, err
	}
	if login, err = t.home.renew(r.Context(), login); err != nil {
		return nil, err
	}
	t.mu.Lock()
	t.login = login
	t.mu.Unlock()
	again := r.Clone(r.Context())
	if again.Body, err = r.GetBody(); err != nil {
		return nil, err
	}
	return t.send(again, login)
}

func (t *transport) send(r *http.Request, login Login) (*http.Response, error) {
	r.Header.Set("Authorization", "Bearer "+login.AccessToken)
	r.Header.Set(address.SessionHeader, address.SessionToHeader(t.session))
	r.Header.Set("Parley-Pages", "large")
	response, err := http.DefaultTransport.RoundTrip(r)
	// The SDK reads a 400 itself, to agree on a revision of the protocol.
	if err != nil || response.StatusCode < http.StatusMultipleChoices || response.StatusCode == http.StatusBadRequest {
		return response, err
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxRefusalBytes)) // without it, the status speaks
	if refused := refusalIn(body); refused != nil {
		return nil, refused
	}
	return nil, fmt.Errorf("it answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
}

func unreachable(server string, err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err
	}
	return refusal.New(refusal.Unavailable, "Parley cannot be reached at %s: %v.", server, err).
		Then("Check the address, and that the server is running.")
}
