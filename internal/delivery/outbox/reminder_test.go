package outbox_test

import (
	"regexp"
	"strings"
	"testing"

	"parley/internal/auth/signin"
	"parley/internal/server"
	"parley/internal/testkit/apptest"
	"parley/internal/testkit/mailtest"
)

func TestEmailIsForWhatHasWaited(t *testing.T) {
	t.Parallel()
	mailbox := mailtest.Start(t)
	w := world{apptest.Start(t, strings.Replace(apptest.Pair, `"handle": "ben",`, `"handle": "ben", "email": "ben@acme.example",`, 1)), t}
	want(t, "with no SMTP server", strings.Contains(w.Get("@ben", "/settings").Body, "Email is off"), true)
	w.Stop()
	w.App = w.Node(func(s *server.Settings) { s.Mail = mailbox.Settings })
	waitLong := func() {
		w.SQL(`UPDATE copies SET position = position - 16 * 60e6 WHERE folder = 'requests' AND position > position_after(0) - 15 * 60e6`)
	}
	none := func(why string) {
		t.Helper()
		w.hurry("reminder")
		want(t, "emails "+why, len(mailbox.Received), 0)
	}

	first := w.request("Private 1")
	w.request("Private 2")
	none("at once")
	waitLong()
	w.hurry("reminder")
	got := mailbox.Next()
	want(t, "to", got.To, "ben@acme.example")
	want(t, "subject", got.Subject, "2 things need you in Parley")
	want(t, "the link", strings.Contains(got.Body, w.Address+"/#request-"+first.ID.String()), true)
	want(t, "content", strings.Contains(got.Body, "Private"), false)

	late := w.request("Private 3")
	waitLong()
	none("within an hour of the last")
	w.SQL(`UPDATE reminders SET alerted_at = now() - interval '61 minutes'`)
	w.Post("@ben", "/settings/reminders", nil)
	none("when turned off")
	w.Post("@ben", "/settings/reminders?wanted=on", nil)
	w.hurry("reminder")
	want(t, "when turned on again", strings.Contains(mailbox.Next().Body, late.ID.String()), true)
}

func TestTurningEmailOnRemindsOfWhatWaitsAlready(t *testing.T) {
	t.Parallel()
	for name, hasAddress := range map[string]bool{"the owner verifies an address": false, "the operator adds a mail server": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			mailbox, cast := mailtest.Start(t), apptest.Pair
			if hasAddress {
				cast = strings.Replace(cast, `"handle": "ben",`, `"handle": "ben", "email": "ben@acme.example",`, 1)
			}
			w := world{apptest.Start(t, cast), t}
			waiting := w.request("Private")
			w.SQL(`UPDATE copies SET position = position - 16 * 60e6 WHERE folder = 'requests'`)
			w.hurry("reminder")
			w.Stop()
			w.App = w.Node(func(s *server.Settings) { s.Mail = mailbox.Settings })
			if !hasAddress {
				ben := w.As("@ben")
				w.SQL(`UPDATE credentials SET proved_at = now()`)
				apptest.Must(t, w.Site.SignIn.BeginEmail(t.Context(), ben, "ben@acme.example"))
				apptest.Must(t, signin.VerifyEmail(t.Context(), ben, regexp.MustCompile(`email_\w+`).FindString(mailbox.Next().Body)))
			}
			w.hurry("reminder")
			if len(mailbox.Received) == 0 {
				t.Fatal("no reminder came")
			}
			want(t, "the link", strings.Contains(mailbox.Next().Body, waiting.ID.String()), true)
		})
	}
}
