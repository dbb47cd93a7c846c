package client

import (
	"io"
	"mime"
	"net/http"
	"sync"

	"parley/internal/api"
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
	if r.Header.Get(api.PagesHeader) == "" { // Forward's are for a model
		r.Header.Set(api.PagesHeader, api.LargePages)
	}
	response, err := http.DefaultTransport.RoundTrip(r)
	if err != nil || isForTheSDK(response) {
		return response, err
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxRefusalBytes)) // without it, the status speaks
	if refused := refusalIn(body); refused != nil {
		return nil, refused
	}
	return nil, explainStatus(login.Server, response)
}

// isForTheSDK includes Parley's own 400, which the SDK reads to agree on a revision of the protocol.
func isForTheSDK(response *http.Response) bool {
	kind, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type"))
	return kind != "text/html" && response.StatusCode < http.StatusMultipleChoices ||
		kind == "application/json" && response.StatusCode == http.StatusBadRequest
}
