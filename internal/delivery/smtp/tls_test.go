package smtp

import (
	"net/url"
	"testing"

	gomail "github.com/wneessen/go-mail"
)

// This checks the decision, and dials nothing.
func TestTLSIsRequiredOffLoopback(t *testing.T) {
	for host, required := range map[string]bool{"mail.example": true, "192.0.2.1:25": true, "localhost.example": true, "localhost:25": false, "[::1]": false} {
		sender, err := New(Settings{SMTPURL: "smtp://" + host, MailFrom: "parley@example.com"}, &url.URL{Host: "parley.example"}, nil)
		if err != nil {
			t.Fatal(err)
		}
		client, err := gomail.NewClient(sender.host, sender.options...)
		if err != nil || (client.TLSPolicy() == gomail.TLSMandatory.String()) != required {
			t.Errorf("%s: %v, %v", host, client.TLSPolicy(), err)
		}
	}
}
