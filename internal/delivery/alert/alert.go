// Package alert tells owners that something needs them: by Web Push, Slack or ntfy at once, and by
// email when it has waited. A notice holds a count and a link, never content.
package alert

import (
	"context"
	"fmt"
	"net/http"
	"net/url"

	"parley/internal/auth/caller"
	"parley/internal/db"
	"parley/internal/delivery/egress"
	"parley/internal/delivery/outbox"
	"parley/internal/delivery/smtp"
)

// Channels are this server's ways to reach an owner.
type Channels struct {
	Client *http.Client // from egress
	Egress egress.Options
	Mail   *smtp.Sender
	URL    *url.URL // the server's public address
}

// due is what due_alert returns.
type due struct {
	Cards, Messages int
	Path            string
	Marks           []int64
}

func (d *due) headline() string {
	cards, messages := fmt.Sprintf("%d things need you", d.Cards), fmt.Sprintf("%d unread messages", d.Messages)
	if d.Cards == 1 {
		cards = "1 thing needs you"
	}
	if d.Messages == 1 {
		messages = "1 unread message"
	}
	switch {
	case d.Messages == 0:
		return cards
	case d.Cards == 0:
		return "You have " + messages
	}
	return cards + ", and you have " + messages
}

// noteTold stores what a device or a mailbox has heard of.
func noteTold(ctx context.Context, notice outbox.Notice, sql string, d *due) error {
	ctx, cancel := outbox.Recording(ctx)
	defer cancel()
	_, err := notice.DB.Exec(ctx, sql, notice.Target, d.Marks)
	return err
}

// Choices are a person's settings, as one of their browsers sees them.
type Choices struct {
	PushHere   bool
	Reminders  bool
	HasAddress bool // a verified one
}

// ChoicesOf reads the caller's settings.
func ChoicesOf(ctx context.Context, me *caller.Caller) (Choices, error) {
	return db.One[Choices](ctx, me.DB, "account", `
		SELECT EXISTS (SELECT FROM push_devices WHERE credential_id = $2), wants_reminders, sealed_email IS NOT NULL
		FROM accounts WHERE id = $1`, me.Account, me.Connection)
}
