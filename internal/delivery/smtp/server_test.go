package smtp

import (
	"context"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	gomail "github.com/wneessen/go-mail"
)

// realServer is aiosmtpd, with a certificate for 127.0.0.1 and example.com.
type realServer struct {
	address  string
	roots    *x509.CertPool
	received *json.Decoder
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func pythonWithServer(t *testing.T) string {
	t.Helper()
	for _, python := range []string{"/usr/bin/python3", "python3"} {
		if exec.CommandContext(t.Context(), python, "-c", "import aiosmtpd").Run() == nil {
			return python
		}
	}
	if os.Getenv("CI") == "true" {
		t.Fatal("this test needs python3-aiosmtpd")
	}
	t.Skip("this test needs python3-aiosmtpd")
	return ""
}

func startRealServer(t *testing.T, args ...string) realServer {
	t.Helper()
	lender := httptest.NewTLSServer(nil)
	lender.Close()
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	must(t, err)
	file := filepath.Join(t.TempDir(), "server.pem")
	must(t, os.WriteFile(file, append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...), 0o600))

	command := exec.CommandContext(t.Context(), pythonWithServer(t), append([]string{"testdata/server.py", file}, args...)...)
	out, err := command.StdoutPipe()
	must(t, err)
	must(t, command.Start())
	t.Cleanup(func() { _ = command.Wait() })
	s := realServer{roots: x509.NewCertPool(), received: json.NewDecoder(out)}
	s.roots.AddCert(lender.Certificate())
	var port int
	must(t, s.received.Decode(&port))
	s.address = fmt.Sprint("127.0.0.1:", port)
	return s
}

func (s realServer) send(t *testing.T, scheme, password, public string, roots *x509.CertPool) error {
	t.Helper()
	server := url.URL{Scheme: scheme, User: url.UserPassword("parley@example.com", password), Host: s.address}
	var options []gomail.Option
	// STARTTLS is used only off loopback, so the server goes by the other name in its certificate.
	if scheme == "smtp" {
		server.Host = "example.com"
		options = append(options, gomail.WithDialContextFunc(func(ctx context.Context, network, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, network, s.address)
		}))
	}
	sender, err := New(Settings{SMTPURL: server.String(), MailFrom: "parley@example.com"}, &url.URL{Host: public}, roots)
	must(t, err)
	sender.options = append(sender.options, options...)
	return sender.Send(t.Context(), Message{To: "ana@acme.example", Subject: "Hello", Body: "Café"})
}

func TestARealServerWithTLSAndAPassword(t *testing.T) {
	const password = "p:ss/wörd"
	for _, c := range []struct{ server, public, greeting, mechanism string }{
		{"smtps", "parley.example:8443", "parley.example", "PLAIN"},
		{"smtp", "127.0.0.1:7470", "[127.0.0.1]", "PLAIN"},
		{"smtp PLAIN", "[::1]:7470", "[IPv6:::1]", "LOGIN"},
	} {
		t.Run(c.server, func(t *testing.T) {
			t.Parallel()
			args := strings.Fields(c.server)
			s := startRealServer(t, args...)
			if err := s.send(t, args[0], "hunter2", c.public, s.roots); err == nil || !strings.Contains(err.Error(), "535") || strings.Contains(err.Error(), "hunter2") {
				t.Errorf("a wrong password gave %v", err)
			}
			if err := s.send(t, args[0], password, c.public, x509.NewCertPool()); err == nil || !strings.Contains(err.Error(), "unknown authority") {
				t.Errorf("an unknown certificate gave %v", err)
			}
			must(t, s.send(t, args[0], password, c.public, s.roots))
			var got struct{ Greeting, Mechanism, To, ID, Body string }
			must(t, s.received.Decode(&got))
			if got.Greeting != c.greeting || got.Mechanism != c.mechanism || got.To != "ana@acme.example" || got.Body != "Café" ||
				!strings.HasSuffix(got.ID, "@"+c.greeting+">") {
				t.Errorf("the server got %+v", got)
			}
		})
	}
}
