package webhook

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"parley/internal/jsonio"
	"parley/internal/refusal"
)

// Unverified is why a URL failed its challenge. It is one of the extension's fixed words, so that
// it tells the subscriber nothing of what the URL answered.
type Unverified string

func (u Unverified) Error() string { return "The URL did not echo the challenge: " + string(u) + "." }

// verify asks a URL whether it wants these events, so that nobody can aim them at someone else.
func (h *Hooks) verify(ctx context.Context, t target) error {
	challenge := rand.Text()
	request, err := t.request(ctx, "msg_verification_"+rand.Text(), map[string]string{"type": "verification", "challenge": challenge})
	if err != nil {
		return err
	}
	response, err := h.Client.Do(request)
	if err != nil {
		return unreachable(err)
	}
	defer response.Body.Close()
	switch {
	case response.StatusCode >= http.StatusInternalServerError:
		return Unverified("http_5xx")
	case response.StatusCode >= http.StatusBadRequest:
		return Unverified("http_4xx")
	}
	var echo struct{ Challenge string }
	err = json.UnmarshalDecode(jsontext.NewDecoder(io.LimitReader(response.Body, 4<<10), jsonio.AnyCase), &echo)
	if err != nil || response.StatusCode >= http.StatusMultipleChoices || subtle.ConstantTimeCompare([]byte(echo.Challenge), []byte(challenge)) != 1 {
		return Unverified("challenge_failed")
	}
	return nil
}

func unreachable(err error) error {
	if refused, ok := errors.AsType[*refusal.Error](err); ok {
		return refused
	}
	if failure, ok := errors.AsType[net.Error](err); ok && failure.Timeout() {
		return Unverified("timeout")
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok || errors.Is(err, http.ErrSchemeMismatch) {
		return Unverified("tls_error")
	}
	return Unverified("connection_refused")
}
