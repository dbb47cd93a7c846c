package signin

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"parley/internal/auth/caller"
	"parley/internal/auth/secret"
	"parley/internal/delivery/outbox"
	"parley/internal/delivery/smtp"
	"parley/internal/input/address"
)

const (
	recoveryCodes = 8
	// ResetKind is the outbox's name for a reset link that is waiting to be made and sent.
	ResetKind = "password_reset"
)

// NewRecoveryCodes replaces the caller's codes. Only hashes are stored, so they can be shown once.
func NewRecoveryCodes(ctx context.Context, me *caller.Caller) ([]string, error) {
	codes, proofs := make([]string, recoveryCodes), make([][]byte, recoveryCodes)
	for i := range codes {
		codes[i] = secret.New(secret.Recovery)
		proofs[i] = secret.Proof(codes[i])
	}
	return codes, me.DB.Call(ctx, nil, "replace_recovery_codes($1)", proofs)
}

// Reset spends a recovery code, or the code of an emailed link, on a new password. It ends all of
// the account's browser sessions, and returns the cookie of a new one.
func Reset(ctx context.Context, gate *caller.Gate, code, password, client string) (cookie string, err error) {
	if err := gate.DB.Anonymous().Call(ctx, nil, "count_sign_in($1)", client); err != nil {
		return "", err
	}
	hashed, err := NewPassword(ctx, password)
	if err != nil {
		return "", err
	}
	code = strings.Join(strings.Fields(code), "") // a code copied from paper or a wrapped line
	return Browser{}.open(ctx, gate, "reset_password($1, $2, $3, $4, $5)", secret.Proof(code), hashed.Recipe, hashed.Derived)
}

// RequestReset has a link sent to the account's verified address, if it has one. A job does the
// sending, so the answer does not wait for a mail server.
func (m *Methods) RequestReset(ctx context.Context, handle, client string) (err error) {
	if !m.Mail.On() {
		return smtp.ErrOff
	}
	if handle, err = address.Handle(handle); err != nil {
		return err
	}
	return m.gate.DB.Anonymous().Call(ctx, nil, "request_reset($1, $2)", handle, client)
}

const resetText = `Someone asked to reset the password of your Parley account %s. To choose a new one, open this link. It works once, within an hour.

%s/recover?code=%s

If that was not you, ignore this email. Nothing has changed.
`

// ResetSender makes and sends the links that RequestReset asks for.
func (m *Methods) ResetSender() outbox.Sender {
	return func(ctx context.Context, notice outbox.Notice) error {
		var earlier []byte
		var expires *time.Time
		// The link is stored before the address is read, so a change of address in between voids it.
		// The query does not see its own change, and so gives the link that was replaced.
		code := secret.New(secret.EmailLink)
		if err := notice.DB.QueryRow(ctx, `
			SELECT earlier.hash, earlier.expires_at FROM put_email_link($1, 'reset', $2)
			LEFT JOIN email_links earlier ON account_id = $1 AND purpose = 'reset'`, notice.Target, secret.Proof(code)).Scan(&earlier, &expires); err != nil {
			return err
		}
		err := m.sendReset(ctx, notice.DB, notice.Target, code)
		if err == nil || earlier == nil {
			return err
		}
		// An email that failed voids nothing, so the earlier link takes its place again.
		ctx, cancel := outbox.Recording(ctx)
		defer cancel()
		_, undoErr := notice.DB.Exec(ctx, `UPDATE email_links SET hash = $2, expires_at = $3 WHERE hash = sha256($1)`, secret.Proof(code), earlier, expires)
		return errors.Join(err, undoErr)
	}
}

func (m *Methods) sendReset(ctx context.Context, jobs outbox.DB, account int64, code string) error {
	to, err := smtp.VerifiedAddress(ctx, jobs, m.gate, account)
	if to == "" {
		return err
	}
	person, err := personOf(ctx, jobs, account)
	if err != nil {
		return err
	}
	return outbox.Email(ctx, m.Mail, smtp.Message{To: to, Subject: "Reset your Parley password", Body: fmt.Sprintf(resetText, person, m.url, code)})
}

// personOf names an account in an email, since one mailbox may serve several.
func personOf(ctx context.Context, jobs outbox.DB, account int64) (person string, err error) {
	err = jobs.QueryRow(ctx, `SELECT '@' || handle FROM accounts WHERE id = $1`, account).Scan(&person)
	return person, err
}
