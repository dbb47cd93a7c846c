package signin

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"

	"parley/internal/auth/caller"
	"parley/internal/auth/secret"
	"parley/internal/db"
	"parley/internal/delivery/smtp"
	"parley/internal/refusal"
)

const verifyText = `To verify this address for the Parley account %s, open this link while signed in to it. It works once, within an hour.

%s/settings/email/verify?code=%s

If that account is not yours, ignore this email, and do not pass the link on.
`

// BeginEmail sends a link to an address. The caller's present one stays until the link is used, and
// so does an earlier link if this one cannot be sent.
func (m *Methods) BeginEmail(ctx context.Context, me *caller.Caller, email string) error {
	if !m.Mail.On() {
		return smtp.ErrOff
	}
	email = strings.TrimSpace(email)
	domain, err := m.publicDomains.Of(email)
	if err != nil {
		return err
	}
	if err := me.DB.Call(ctx, nil, "allow_email()"); err != nil {
		return err
	}
	code := secret.New(secret.EmailLink)
	err = m.Mail.Send(ctx, smtp.Message{To: email, Subject: "Verify your email address for Parley", Body: fmt.Sprintf(verifyText, me.Address, m.url, code)})
	if errors.Is(err, smtp.ErrNoMailbox) {
		return refusal.New(refusal.Invalid, "The mail server would not send to that address.").Then("Check its spelling.")
	} else if err != nil {
		slog.WarnContext(ctx, "cannot send email", "error", err)
		return refusal.New(refusal.Unavailable, "The email could not be sent.").
			Then("Try again later, or tell this server's operator: its log has the reason.")
	}
	// The link is out, so it must work even if the browser has left.
	return me.DB.Call(context.WithoutCancel(ctx), nil, "begin_email($1, $2, $3)",
		secret.Proof(code), me.SealText(me.Account, caller.EmailField, email), db.Null(domain))
}

// CancelEmail voids the link that BeginEmail sent.
func CancelEmail(ctx context.Context, me *caller.Caller) error {
	return me.DB.Call(ctx, nil, "cancel_email()")
}

// VerifyEmail spends the code of that link, and makes its address the caller's.
func VerifyEmail(ctx context.Context, me *caller.Caller, code string) error {
	return me.DB.Call(ctx, nil, "verify_email($1)", secret.Proof(code))
}

// RemoveEmail also ends the caller's company policies and grants.
func RemoveEmail(ctx context.Context, me *caller.Caller) error {
	return me.DB.Call(ctx, nil, "remove_email()")
}

// PublicDomains are those of --public-mail-domains.
func (m *Methods) PublicDomains() []string { return m.publicDomains }
