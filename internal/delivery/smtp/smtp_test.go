package smtp_test

import (
	"errors"
	"net/url"
	"strings"
	"testing"

	"parley/internal/delivery/smtp"
	"parley/internal/testkit/mailtest"
)

var public = &url.URL{Scheme: "https", Host: "parley.example"}

func TestSend(t *testing.T) {
	mailbox := mailtest.Start(t)
	sender, err := smtp.New(mailbox.Settings, public, nil)
	if err != nil {
		t.Fatal(err)
	}
	sent := smtp.Message{To: "ana@acme.example", Subject: "Hello", Body: "Café " + strings.Repeat("long=", 40)}
	if err := sender.Send(t.Context(), sent); err != nil {
		t.Fatal(err)
	}
	got := mailbox.Next()
	if got.Body = strings.TrimSpace(got.Body); got != sent {
		t.Errorf("got %q", got)
	}
	for _, to := range []string{"unknown@acme.example", "ana@acme.example\r\nBcc: ben@acme.example"} {
		if err := sender.Send(t.Context(), smtp.Message{To: to}); !errors.Is(err, smtp.ErrRejected) || strings.Contains(err.Error(), "acme") {
			t.Errorf("sending to %q gave %v", to, err)
		}
	}

	mailbox.Settings.SMTPURL = strings.Replace(mailbox.Settings.SMTPURL, "smtp:", "smtps:", 1)
	if sender, _ = smtp.New(mailbox.Settings, public, nil); sender.Send(t.Context(), sent) == nil || len(mailbox.Received) > 0 {
		t.Error("smtps sent to a server that has no TLS")
	}
	if sender, _ = smtp.New(smtp.Settings{}, public, nil); sender.On() || !errors.Is(sender.Send(t.Context(), sent), smtp.ErrOff) {
		t.Error("with no server, email is not off")
	}
}

func TestBadSettingsAreRefusedWithoutShowingThePassword(t *testing.T) {
	for url, from := range map[string]string{
		"mail.example": "a@b.example", "http://u:hunter2@mail.example:25": "a@b.example", "smtp://u:hunter2%@mail.example": "a@b.example",
		"smtp://u:hunter2@mail.example:99999": "a@b.example", "smtp://mail.example?tls=off": "a@b.example", "smtp://u:hunter2@mail.example": "",
	} {
		if _, err := smtp.New(smtp.Settings{SMTPURL: url, MailFrom: from}, public, nil); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s gave %v", url, err)
		}
	}
}
