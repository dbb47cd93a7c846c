// Package workdomain tells which company an email address stands for. An address at a public
// mailbox provider stands for none, since anyone can get one.
//
// The list of providers is free-email-domains by Kiko Beats; see public-domains.LICENSE.
package workdomain

import (
	_ "embed"
	"fmt"
	"net/mail"
	"regexp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/net/idna"

	"parley/internal/refusal"
)

const maxEmail = 254

//go:embed public-domains.txt
var publicDomains string

// unlistedDomains give anyone a mailbox or a forwarding address, but are missing from the list.
const unlistedDomains = "hey.com mailbox.org mozmail.com privaterelay.appleid.com tuta.com tutamail.com tutanota.com users.noreply.github.com\n"

var (
	// Built on first use, since it would add a quarter to the start of every command.
	public = sync.OnceValue(func() map[string]bool {
		domains := map[string]bool{}
		for domain := range strings.FieldsSeq(unlistedDomains + publicDomains) {
			domains[domain] = true
		}
		return domains
	})
	hostName = regexp.MustCompile(`^([a-z0-9-]{1,63}\.)+[a-z][a-z0-9-]{1,62}$`)
)

// Of returns the domain of an email address in lower-case ASCII, or "" if it is a public mailbox
// provider's or lies under one.
func Of(email string) (domain string, err error) { return Public(nil).Of(email) }

// Public is an operator's own additions to the list of providers.
type Public []string

// ParsePublic reads domains as an operator types them.
func ParsePublic(typed []string) (more Public, err error) {
	for _, entry := range typed {
		domain, err := idna.Lookup.ToASCII(strings.Trim(entry, " \t\r\n@."))
		if err != nil || !hostName.MatchString(domain) {
			return nil, fmt.Errorf("--public-mail-domains takes domains, such as mail.example, and not %q", entry)
		}
		more = append(more, domain)
	}
	return more, nil
}

// Of is [Of] with the additions.
func (more Public) Of(email string) (domain string, err error) {
	email = strings.TrimSpace(email)
	if len(email) > maxEmail {
		return "", refusal.New(refusal.Invalid, "An email address can be at most %d bytes long.", maxEmail)
	}
	invalid := refusal.New(refusal.Invalid, "That is not an email address.").Then("Write it like ana@acme.example.")
	if parsed, err := mail.ParseAddress(email); err != nil || parsed.Address != email {
		return "", invalid
	}
	domain, err = idna.Lookup.ToASCII(email[strings.LastIndexByte(email, '@')+1:])
	if err != nil || !hostName.MatchString(domain) {
		return "", invalid
	}
	// Some providers give each user a subdomain.
	for parent := domain; parent != ""; _, parent, _ = strings.Cut(parent, ".") {
		if public()[parent] || slices.Contains(more, parent) {
			return "", nil
		}
	}
	return domain, nil
}
