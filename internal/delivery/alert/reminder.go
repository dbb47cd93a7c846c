package alert

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"parley/internal/auth/caller"
	"parley/internal/delivery/outbox"
	"parley/internal/delivery/smtp"
)

// ReminderKind is the kind of the outbox's rows that say an account may be due an email.
const ReminderKind = "reminder"

const reminderBody = `Something in Parley is waiting for you, %s:

%s

To stop these emails, turn them off in Settings:

%s/settings#notifications
`

// SetReminders turns the caller's emails about what has waited on or off.
func SetReminders(ctx context.Context, me *caller.Caller, wanted bool) error {
	return me.DB.Call(ctx, nil, "set_reminders($1)", wanted)
}

// ReminderSender emails an owner once something that they have not been emailed about has waited long enough.
func (c *Channels) ReminderSender(gate *caller.Gate) outbox.Sender {
	return func(ctx context.Context, notice outbox.Notice) error {
		var person string
		var news *due
		err := notice.DB.QueryRow(ctx, `
			SELECT '@' || a.handle, due_alert($2, a.id, a.id, r.told, r.alerted_at)
			FROM accounts a LEFT JOIN reminders r ON r.account_id = a.id WHERE a.id = $1 AND a.wants_reminders`,
			notice.Target, ReminderKind).Scan(&person, &news)
		if errors.Is(err, pgx.ErrNoRows) {
			return nil
		} else if err != nil || news == nil {
			return err
		}
		if !c.Mail.On() { // it keeps until the operator names a mail server
			_, err := notice.DB.Exec(ctx, `SELECT remind_owner($1, alert_due($2, now(), NULL))`, notice.Target, ReminderKind)
			return err
		}
		address, err := smtp.VerifiedAddress(ctx, notice.DB, gate, notice.Target)
		if err != nil || address == "" {
			return err
		}
		err = outbox.Email(ctx, c.Mail, smtp.Message{
			To: address, Subject: news.headline() + " in Parley", Body: fmt.Sprintf(reminderBody, person, c.URL.String()+news.Path, c.URL),
		})
		if err != nil {
			return err
		}
		return noteTold(ctx, notice, `
			INSERT INTO reminders (account_id, told, alerted_at) VALUES ($1, $2, now())
			ON CONFLICT (account_id) DO UPDATE SET told = excluded.told, alerted_at = now()`, news)
	}
}
