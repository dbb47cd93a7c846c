package server

import (
	"fmt"
	"net/mail"
	"net/url"
	"strings"
	"unicode"

	"parley/internal/transport/web"
)

func (s Settings) disclosure() (web.Disclosure, error) {
	contact, err := contactURI(strings.TrimSpace(s.SecurityContact))
	return web.Disclosure{SecurityContact: contact, TokenLifetime: s.OAuth.TokenLifetime, RefreshGrace: s.OAuth.RefreshGrace}, err
}

// contactURI gives an email address or a web page in the form that security.txt takes.
func contactURI(typed string) (string, error) {
	if typed == "" {
		return "", nil
	}
	if uri, err := url.Parse(typed); err == nil && uri.Scheme == "https" && uri.Host != "" && !strings.ContainsFunc(typed, unicode.IsSpace) {
		return uri.String(), nil
	} else if err == nil && uri.Scheme == "mailto" {
		typed = uri.Opaque
	}
	email, err := mail.ParseAddress(typed)
	if err != nil {
		return "", fmt.Errorf("--security-contact takes an email address or an https URL, and not %q", typed)
	}
	return "mailto:" + url.PathEscape(email.Address), nil
}
