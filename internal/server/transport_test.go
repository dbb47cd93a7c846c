package server_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"math/big"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/alecthomas/kong"

	"parley/internal/db"
	"parley/internal/server"
	"parley/internal/testkit/apptest"
	"parley/internal/testkit/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func flags(t *testing.T, line string) apptest.Option {
	return func(s *server.Settings) {
		_, err := kong.Must(s).Parse(append([]string{"--listen=127.0.0.1:0"}, strings.Fields(line)...))
		apptest.Must(t, err)
	}
}

func TestPlainHTTPStaysOnLoopback(t *testing.T) {
	const public, secure = "--listen=0.0.0.0:7470 ", " --url=https://parley.example"
	for line, want := range map[string]string{
		"--listen=[::1]:7470": "http://[::1]:7470", secure: "https://parley.example",
		public: "only on loopback", "--listen=:7470": "only on loopback", public + secure: "only on loopback",
		public + "--url=http://localhost:7470":                       "only on loopback",
		public + "--url=http://localhost:7470 --allow-plain-http":    "http://localhost:7470",
		public + "--url=http://parley.example --allow-plain-http":    "must start with https",
		public + "--url=http://localhost --trusted-proxies=10.0.0.1": "only on loopback",
		public + "--trusted-proxies=10.0.0.1,10.1.0.0/16" + secure:   "https://parley.example",
		public + "--tls-auto" + secure:                               "https://parley.example",
		public + "--tls-auto --url=https://192.0.2.1":                "needs a domain name",
		public + "--tls-cert=a --tls-key=b":                          "as --url",
		public + "--tls-cert=a" + secure:                             "go together",
		"--tls-cert=a --tls-key=b --url=http://localhost":            "must start with https",
	} {
		var s server.Settings
		flags(t, line)(&s)
		got, err := s.PublicURL(s.URL, s.Listen)
		if strings.HasPrefix(want, "http") && fmt.Sprint(got) != want || !strings.HasPrefix(want, "http") && !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, %v; want %s", line, got, err, want)
		}
	}
}

// certify writes a self-signed certificate for localhost into dir.
func certify(t *testing.T, dir string, serial int64) {
	public, private, err := ed25519.GenerateKey(nil)
	apptest.Must(t, err)
	template := &x509.Certificate{SerialNumber: big.NewInt(serial), DNSNames: []string{"localhost"}, NotAfter: time.Now().Add(time.Hour)}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	apptest.Must(t, err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	apptest.Must(t, err)
	for name, block := range map[string]*pem.Block{"cert": {Type: "CERTIFICATE", Bytes: certificate}, "key": {Type: "PRIVATE KEY", Bytes: key}} {
		apptest.Must(t, os.WriteFile(filepath.Join(dir, name), pem.EncodeToMemory(block), 0o600))
	}
}

func TestARemoteDatabaseMustBeVerified(t *testing.T) {
	dir := t.TempDir()
	certify(t, dir, 1)
	for url, allowed := range map[string]bool{
		"postgres:///p?host=/run/postgresql": true, "postgres://localhost/p": true, "postgres://127.0.0.1,[::1]/p?sslmode=disable": true,
		"postgres://db.example/p": false, "postgres://db.example/p?sslmode=require": false, "host=db.example sslmode=disable": false,
		"postgres://localhost,db.example/p": false, "postgres://localhost/p?host=db.example": false,
		"postgres://a.example,b.example/p?sslmode=verify-full": true, "postgres://db.example/p?sslmode=verify-ca": false,
		"postgres://db.example/p?sslmode=verify-ca&sslrootcert=" + dir + "/cert": true,
	} {
		if err := db.RequireVerified(url); (err == nil) != allowed || err != nil && !strings.Contains(err.Error(), "verify-full") {
			t.Errorf("%s: %v", url, err)
		}
	}
}

func handshake(app *apptest.App, name string, version uint16) (serial int64, err error) {
	conn, err := tls.Dial("tcp", strings.TrimPrefix(app.Address, "http://"),
		&tls.Config{ServerName: name, InsecureSkipVerify: true, MinVersion: version, MaxVersion: version})
	if err != nil {
		return 0, err
	}
	defer conn.Close()
	return conn.ConnectionState().PeerCertificates[0].SerialNumber.Int64(), nil
}

func TestCertificateFilesAreReadAgainOnRenewal(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	certify(t, dir, 1)
	app := apptest.Start(t, "", flags(t, "--tls-cert="+dir+"/cert --tls-key="+dir+"/key"))
	serves := func(want int64) {
		t.Helper()
		if got, err := handshake(app, "localhost", tls.VersionTLS12); got != want {
			t.Fatalf("got certificate %d (%v), want %d", got, err, want)
		}
	}
	serves(1)
	apptest.Must(t, os.WriteFile(dir+"/key", []byte("half written"), 0o600))
	serves(1)
	certify(t, dir, 2)
	serves(2)
	if _, err := handshake(app, "localhost", tls.VersionTLS11); err == nil || !strings.Contains(err.Error(), "remote error: tls: protocol version") {
		t.Errorf("TLS 1.1 got %v", err)
	}
	secure := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}, ForceAttemptHTTP2: true, DisableKeepAlives: true}}
	response, err := secure.Get(app.URL.String() + "/signin")
	apptest.Must(t, err)
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK || response.ProtoMajor != 2 || response.Header.Get("Strict-Transport-Security") == "" {
		t.Errorf("got %s %s %v", response.Proto, response.Status, response.Header)
	}
}

func TestAutomaticCertificatesAreAskedForTheServersNameAlone(t *testing.T) {
	t.Parallel()
	asked := make(chan struct{}, 100)
	authority := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		asked <- struct{}{}
		w.WriteHeader(http.StatusForbidden)
	}))
	defer authority.Close()
	app := apptest.Start(t, "", flags(t, "--tls-auto --url=https://parley.example --acme-directory="+authority.URL+" --acme-cache="+t.TempDir()))
	if _, err := handshake(app, "other.example", tls.VersionTLS13); err == nil || len(asked) > 0 {
		t.Fatalf("another name got %v after %d requests to the authority", err, len(asked))
	}
	if _, _ = handshake(app, "parley.example", tls.VersionTLS13); len(asked) == 0 {
		t.Fatal("the authority was not asked")
	}
}
