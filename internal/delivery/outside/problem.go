package outside

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"

	"parley/internal/refusal"
)

// problem is why a call to a service came to nothing.
type problem struct {
	text   string // in Parley's own words, so it may be stored unsealed
	detail string // the service's
	cause  error
	// isOutage means that the service gave no answer of its own, and isLasting that it would give the same again.
	isOutage, isLasting bool
}

func (p *problem) Error() string { return p.text }
func (p *problem) Unwrap() error { return p.cause }

// explain turns the error of the latest call into a problem. It leaves out the URL, which may hold a secret.
func (s *service) explain(err error) *problem {
	if p, ok := errors.AsType[*problem](err); ok {
		return p
	}
	p := &problem{cause: err}
	refused, isRefusal := errors.AsType[*refusal.Error](err)
	answer, isAnswer := errors.AsType[*sdk.Error](err)
	timeout, isNetwork := errors.AsType[net.Error](err)
	_, isCertificate := errors.AsType[*tls.CertificateVerificationError](err)
	if isAnswer {
		p.detail = answer.Message
	}
	switch status := s.status; {
	case isRefusal:
		p.text, p.isLasting = refused.Error(), true
	case isNetwork && timeout.Timeout():
		p.text, p.isOutage = "It did not answer in time.", true
	case isCertificate:
		p.text, p.isOutage = "Its TLS certificate is not valid.", true
	case status == 0:
		p.text, p.isOutage = "It cannot be reached.", true
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		p.text, p.isLasting = fmt.Sprintf("It did not accept the credential (HTTP %d).", status), true
	case status == http.StatusRequestTimeout || status == http.StatusTooManyRequests ||
		status >= http.StatusInternalServerError && status != http.StatusNotImplemented:
		p.text, p.isOutage = fmt.Sprintf("It answered with HTTP %d.", status), true
	case isAnswer:
		p.text = "It answered with the error " + sdk.ErrorReason(answer.Err) + "."
		p.isLasting = !errors.Is(err, sdk.ErrInternalError) && !errors.Is(err, sdk.ErrServerError)
	case status >= http.StatusBadRequest:
		p.text = fmt.Sprintf("It answered with HTTP %d.", status)
	default:
		p.text = "Its answer was cut short, or is not A2A."
	}
	return p
}
