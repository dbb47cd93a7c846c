// Package smtp sends email through the operator's SMTP server. Without one, nothing is sent.
package smtp

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	netmail "net/mail"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"

	gomail "github.com/wneessen/go-mail"

	"parley/internal/delivery/egress"
	"parley/internal/refusal"
)

// Settings are the flags that turn email on.
type Settings struct {
	SMTPURL  string `name:"smtp-url" help:"SMTP server for email, such as smtps://user:password@mail.example.com. Without one, none is sent." placeholder:"URL"`
	MailFrom string `help:"The address that email comes from, such as parley@example.com." placeholder:"ADDRESS"`
}

var (
	// ErrOff is what Send gives when there is no SMTP server.
	ErrOff = refusal.New(refusal.Invalid, "This server sends no email.").Then("Its operator can turn that on with --smtp-url.")
	// ErrRejected marks a message that trying again would not get through.
	ErrRejected = errors.New("the mail server rejected the message")
	// ErrNoMailbox is the ErrRejected that puts the fault in the recipient's address.
	ErrNoMailbox = fmt.Errorf("%w, because it knows no such mailbox", ErrRejected)

	// badRecipient holds the status codes of RFC 3463 and RFC 7505 that say so.
	badRecipient = []string{"5.1.1", "5.1.2", "5.1.3", "5.1.6", "5.1.10"}
)

// Message is one plain-text email. It must hold nothing that a user wrote.
type Message struct{ To, Subject, Body string }

// Sender sends email. A nil Sender is one that is off.
type Sender struct {
	host    string
	domain  string // this server's public name, which stands where the library would put the machine's
	from    *netmail.Address
	options []gomail.Option
}

// New checks the settings without connecting, and returns nil if they name no server.
// public is Parley's own address. roots, if not nil, replaces the system's certificate authorities.
func New(settings Settings, public *url.URL, roots *x509.CertPool) (*Sender, error) {
	typed := strings.TrimSpace(settings.SMTPURL)
	if typed == "" {
		return nil, nil
	}
	// The URL may hold a password, so no error repeats it.
	errURL := errors.New("--smtp-url must look like smtps://user:password@host:465, or smtp://host:587 for STARTTLS, with the user and password percent-encoded")
	server, err := url.Parse(typed)
	if err != nil || server.Hostname() == "" || strings.Trim(server.Path, "/") != "" || server.RawQuery != "" {
		return nil, errURL
	}
	port, err := strconv.ParseUint(cmp.Or(server.Port(), map[string]string{"smtp": "587", "smtps": "465"}[server.Scheme]), 10, 16)
	if err != nil || port == 0 || server.Scheme != "smtp" && server.Scheme != "smtps" {
		return nil, errURL
	}
	s := &Sender{host: server.Hostname(), domain: domainOf(public)}
	if s.from, err = netmail.ParseAddress(settings.MailFrom); err != nil {
		return nil, errors.New("--smtp-url needs --mail-from, an address such as parley@example.com")
	}
	s.from.Name = cmp.Or(s.from.Name, "Parley")
	s.options = []gomail.Option{
		gomail.WithPort(int(port)), gomail.WithHELO(s.domain),
		gomail.WithTLSConfig(&tls.Config{ServerName: s.host, MinVersion: tls.VersionTLS12, RootCAs: roots}),
	}
	// Servers list NTLM and CRAM-MD5 even for accounts that cannot use them. Under TLS they protect nothing more.
	auth := gomail.WithOpportunisticSMTPAuth(gomail.SMTPAuthPlain, gomail.SMTPAuthLogin)
	switch {
	case server.Scheme == "smtps":
		s.options = append(s.options, gomail.WithSSL())
	case egress.IsLoopback(s.host):
		// A local relay's certificate seldom names loopback.
		s.options = append(s.options, gomail.WithTLSPolicy(gomail.NoTLS))
		auth = gomail.WithOpportunisticSMTPAuth(gomail.SMTPAuthPlainNoEnc, gomail.SMTPAuthLoginNoEnc)
	default:
		s.options = append(s.options, gomail.WithTLSPolicy(gomail.TLSMandatory))
	}
	if server.User != nil {
		password, _ := server.User.Password()
		s.options = append(s.options, auth, gomail.WithUsername(server.User.Username()), gomail.WithPassword(password))
	}
	return s, nil
}

// domainOf writes an address's host as SMTP wants it, which for an IP address is in brackets.
func domainOf(public *url.URL) string {
	switch address, err := netip.ParseAddr(public.Hostname()); {
	case err != nil:
		return public.Hostname()
	case address.Is4():
		return "[" + address.String() + "]"
	default:
		return "[IPv6:" + address.String() + "]"
	}
}

// On reports whether there is an SMTP server to send through.
func (s *Sender) On() bool { return s != nil }

// Send returns once the SMTP server has taken the message. Its errors leave out the recipient,
// so they may be logged.
func (s *Sender) Send(ctx context.Context, m Message) error {
	if !s.On() {
		return ErrOff
	}
	message := gomail.NewMsg(gomail.WithNoDefaultUserAgent())
	if message.To(m.To) != nil {
		return ErrNoMailbox
	}
	message.FromMailAddress(s.from)
	message.Subject(m.Subject)
	message.SetMessageIDWithValue(rand.Text() + "@" + s.domain)
	message.SetGenHeader("Auto-Submitted", "auto-generated")
	message.SetBodyString(gomail.TypeTextPlain, m.Body)

	client, err := gomail.NewClient(s.host, s.options...)
	if err != nil {
		return err
	}
	if err = client.DialAndSendWithContext(ctx, message); message.IsDelivered() {
		return nil // even if the goodbye failed, since a retry would double it
	}
	if failure, ok := errors.AsType[*gomail.SendError](err); ok && slices.Contains(badRecipient, failure.EnhancedStatusCode()) {
		return fmt.Errorf("%w (code %d)", ErrNoMailbox, failure.ErrorCode())
	} else if ok && failure.ErrorCode() >= 500 {
		return fmt.Errorf("%w, with the code %d", ErrRejected, failure.ErrorCode())
	} else if ok {
		return fmt.Errorf("the mail server did not take the message (code %d)", failure.ErrorCode())
	}
	return err
}
