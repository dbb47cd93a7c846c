// Package mailtest is an SMTP server on loopback that keeps what it is sent.
package mailtest

import (
	"io"
	"mime/quotedprintable"
	"net"
	netmail "net/mail"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	gosmtp "github.com/emersion/go-smtp"

	"parley/internal/delivery/smtp"
)

// Server takes mail for any address, except those that start with "unknown", until it is told to refuse.
type Server struct {
	// Settings point a Parley at it.
	Settings smtp.Settings
	// Received has each message, decoded.
	Received chan smtp.Message
	// Refusing makes it turn every message down, as a relay does that no longer trusts its client.
	Refusing atomic.Bool
	t        testing.TB
}

// Start serves until the test ends.
func Start(t testing.TB) *Server {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	s := &Server{
		Settings: smtp.Settings{SMTPURL: "smtp://" + listener.Addr().String(), MailFrom: "parley@example.com"},
		Received: make(chan smtp.Message, 100), t: t,
	}
	server := gosmtp.NewServer(gosmtp.BackendFunc(func(*gosmtp.Conn) (gosmtp.Session, error) {
		return &session{received: s.Received, refusing: s.Refusing.Load()}, nil
	}))
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { _ = server.Close() })
	return s
}

// Next waits for a message.
func (s *Server) Next() (message smtp.Message) {
	s.t.Helper()
	select {
	case message = <-s.Received:
	case <-time.After(time.Minute):
		s.t.Fatal("no email arrived")
	}
	return message
}

type session struct {
	received chan<- smtp.Message
	refusing bool
	to       string
}

func (*session) Reset()                                 {}
func (*session) Logout() error                          { return nil }
func (*session) Mail(string, *gosmtp.MailOptions) error { return nil }

func (s *session) Rcpt(to string, _ *gosmtp.RcptOptions) error {
	if s.to = to; strings.HasPrefix(to, "unknown") {
		return &gosmtp.SMTPError{Code: 550, EnhancedCode: gosmtp.EnhancedCode{5, 1, 1}, Message: "no mailbox " + to}
	} else if s.refusing {
		return &gosmtp.SMTPError{Code: 550, EnhancedCode: gosmtp.EnhancedCode{5, 7, 1}, Message: "relaying denied"}
	}
	return nil
}

func (s *session) Data(r io.Reader) error {
	parsed, err := netmail.ReadMessage(r)
	if err != nil {
		return err
	}
	body, err := io.ReadAll(quotedprintable.NewReader(parsed.Body))
	s.received <- smtp.Message{To: s.to, Subject: parsed.Header.Get("Subject"), Body: string(body)}
	return err
}
