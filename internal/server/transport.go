package server

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"path/filepath"
	"strings"

	"golang.org/x/crypto/acme"
	"golang.org/x/crypto/acme/autocert"

	"parley/internal/delivery/egress"
)

// Transport says how requests reach the server.
type Transport struct {
	Listen string `help:"Address to listen on." default:"127.0.0.1:7470" placeholder:"ADDR"`

	TLSCert string `help:"Serve HTTPS with this certificate chain. It is read again when it changes." placeholder:"FILE" type:"path"`
	TLSKey  string `help:"The certificate's private key." placeholder:"FILE" type:"path"`

	TLSAuto       bool   `help:"Serve HTTPS with a certificate from Let's Encrypt, accepting its terms. Port 443 of --url must reach --listen."`
	ACMEDirectory string `help:"Another certificate authority's ACME directory." placeholder:"URL"`
	ACMEEmail     string `help:"An address for the authority's notices." placeholder:"EMAIL"`
	ACMECache     string `help:"Folder for automatic certificates. By default, certificates in --data." placeholder:"DIR" type:"path"`

	TrustedProxies []Network `help:"Addresses or networks of the reverse proxies that end TLS. Only their X-Forwarded-For counts." placeholder:"CIDR"`
	AllowPlainHTTP bool      `help:"Serve plain HTTP beyond loopback, for a container whose port is published only on the host's loopback."`
}

// Network is a range of addresses, or one.
type Network struct{ netip.Prefix }

// UnmarshalText reads "10.0.0.0/8" or "10.0.0.1".
func (n *Network) UnmarshalText(text []byte) (err error) {
	typed := strings.TrimSpace(string(text))
	if address, err := netip.ParseAddr(typed); err == nil {
		n.Prefix = netip.PrefixFrom(address.Unmap(), address.Unmap().BitLen())
		return nil
	}
	if n.Prefix, err = netip.ParsePrefix(typed); err != nil {
		return fmt.Errorf("%q is not an address or a network such as 10.0.0.0/24", typed)
	}
	return nil
}

func (t Transport) servesTLS() bool { return t.TLSAuto || t.TLSCert != "" }

// PublicURL is the address that was typed as --url, in canonical form, or else the one that is
// listened on. It refuses settings under which a request could cross a network unencrypted.
func (t Transport) PublicURL(typed, listening string) (*url.URL, error) {
	public := &url.URL{Scheme: "http", Host: listening}
	if t.servesTLS() {
		public.Scheme = "https"
	}
	onLoopback := egress.IsLoopback(public.Hostname())
	if typed = strings.TrimSpace(typed); typed != "" {
		parsed, err := url.Parse(strings.ToLower(typed))
		if err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" || strings.Trim(parsed.Path, "/") != "" {
			return nil, fmt.Errorf("--url must be a scheme and a host, such as https://parley.example.com, and not %q", typed)
		}
		defaultPort := map[string]string{"http": ":80", "https": ":443"}[parsed.Scheme]
		public = &url.URL{Scheme: parsed.Scheme, Host: strings.TrimSuffix(parsed.Host, defaultPort)}
	}
	_, notAnAddress := netip.ParseAddr(public.Hostname())
	behindProxy := len(t.TrustedProxies) > 0 && public.Scheme == "https"
	switch {
	case (t.TLSCert == "") != (t.TLSKey == ""):
		return nil, errors.New("--tls-cert and --tls-key go together")
	case t.TLSAuto && t.TLSCert != "":
		return nil, errors.New("choose one of --tls-auto and --tls-cert")
	case t.TLSAuto && (notAnAddress == nil || !strings.Contains(public.Hostname(), ".")):
		return nil, errors.New("--tls-auto needs a domain name in --url, such as https://parley.example.com")
	case !t.servesTLS() && !onLoopback && !behindProxy && !t.AllowPlainHTTP:
		return nil, fmt.Errorf("plain HTTP is served only on loopback, and not on %s: pass an https --url with --tls-auto, "+
			"with --tls-cert and --tls-key, or with --trusted-proxies if a proxy ends TLS", listening)
	case typed == "" && !onLoopback:
		return nil, errors.New("pass the address that people and agents use as --url")
	case public.Scheme == "http" && (t.servesTLS() || !egress.IsLoopback(public.Hostname())):
		return nil, errors.New("--url must start with https://, because plain HTTP is served only on loopback")
	}
	return public, nil
}

// tlsConfig is nil if the server speaks plain HTTP.
func (t Transport) tlsConfig(public *url.URL, data string) (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	switch {
	case t.TLSCert != "":
		files, err := loadCertificate(t.TLSCert, t.TLSKey)
		if err != nil {
			return nil, err
		}
		config.GetCertificate = files.get
	case t.TLSAuto:
		cache := t.ACMECache
		if cache == "" {
			cache = filepath.Join(data, "certificates")
		}
		manager := &autocert.Manager{
			Prompt: autocert.AcceptTOS, HostPolicy: autocert.HostWhitelist(public.Hostname()), Cache: autocert.DirCache(cache),
			Email: t.ACMEEmail, Client: &acme.Client{DirectoryURL: t.ACMEDirectory},
		}
		config.NextProtos = []string{"h2", "http/1.1", acme.ALPNProto}
		config.GetCertificate = explained(manager.GetCertificate, public.Hostname())
	default:
		return nil, nil
	}
	return config, nil
}
