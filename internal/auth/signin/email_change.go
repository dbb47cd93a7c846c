package signin

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"

	"parley/internal/delivery/outbox"
	"parley/internal/delivery/smtp"
)

// EmailChangeKind is the outbox's name for a notice to an address that was replaced or removed.
const EmailChangeKind = "email_changed"

const emailChangeText = `This is no longer the email address of your Parley account %s at %s, so it will get no more reset links or reminders.

If you did not change it, sign in or use a recovery code, and check your email address, passkeys and browsers in Settings.
`

// EmailChangeSender tells a former address, since whoever holds the new one can reset the password.
func (m *Methods) EmailChangeSender() outbox.Sender {
	return func(ctx context.Context, notice outbox.Notice) error {
		if !m.Mail.On() {
			return nil
		}
		var payload struct {
			Sealed string `json:"sealed"` // base64 in lines, which the JSON library does not read as bytes
		}
		if err := json.Unmarshal(notice.Payload, &payload); err != nil {
			return errors.Join(outbox.ErrPermanent, err)
		}
		sealed, err := base64.StdEncoding.DecodeString(payload.Sealed)
		if err != nil {
			return errors.Join(outbox.ErrPermanent, err)
		}
		former, err := smtp.FormerAddress(ctx, notice.DB, m.gate, notice.Target, sealed)
		if former == "" {
			return err
		}
		if present, err := smtp.VerifiedAddress(ctx, notice.DB, m.gate, notice.Target); err != nil || present == former {
			return err
		}
		person, err := personOf(ctx, notice.DB, notice.Target)
		if err != nil {
			return err
		}
		return outbox.Email(ctx, m.Mail, smtp.Message{To: former, Subject: "Your Parley email address changed", Body: fmt.Sprintf(emailChangeText, person, m.url)})
	}
}
