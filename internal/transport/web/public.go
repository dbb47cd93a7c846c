package web

import (
	"cmp"
	"fmt"
	"strings"
	"sync"
	"time"

	"parley/docs"
	"parley/internal/transport/mcp"
	"parley/internal/transport/web/page"
)

var publicRoutes = []route{
	{pattern: "GET /about", public: true, handle: publish(docs.About, nil)},
	{pattern: "GET /security", public: true, handle: publish(docs.Security, (*Site).securityFacts)},
	{pattern: "GET /privacy", public: true, handle: publish(docs.Privacy, nil)},
	{pattern: "GET /docs/tools", public: true, handle: publish(mcp.Reference(), nil)},
	{pattern: "GET /.well-known/security.txt", public: true, handle: securityTxt},
}

// Disclosure is the settings that the public pages state.
type Disclosure struct {
	// SecurityContact is a mailto or https URI, or empty.
	SecurityContact             string
	TokenLifetime, RefreshGrace time.Duration
}

// publish serves a text with the facts, if any, that depend on this server's settings.
func publish(source string, factsOf func(*Site) []page.Setting) func(*visit) error {
	read := sync.OnceValues(func() (article, error) { return readArticle(source) })
	return func(v *visit) error {
		text, err := read()
		if err != nil {
			return err
		}
		var facts []page.Setting
		if factsOf != nil {
			facts = factsOf(v.Site)
		}
		return v.standalone(text.title, page.Article(text.opening, facts, text.sections))
	}
}

func (s *Site) securityFacts() []page.Setting {
	contact := page.Setting{Name: "Report a flaw to", Value: "whoever invited you; the operator has named no address"}
	if uri := s.Disclosure.SecurityContact; uri != "" {
		contact.Value, contact.Link = strings.TrimPrefix(uri, "mailto:"), uri
	}
	grace := "none"
	if s.Disclosure.RefreshGrace > 0 {
		grace = inWords(s.Disclosure.RefreshGrace)
	}
	return []page.Setting{
		contact,
		{Name: "Access tokens last", Value: inWords(s.Disclosure.TokenLifetime)},
		{Name: "Refresh grace window", Value: grace},
	}
}

func inWords(d time.Duration) string {
	count, unit := d.Seconds(), "second"
	if d%time.Hour == 0 {
		count, unit = d.Hours(), "hour"
	} else if d%time.Minute == 0 && d > time.Minute {
		count, unit = d.Minutes(), "minute"
	}
	if count != 1 {
		unit += "s"
	}
	return fmt.Sprintf("%g %s", count, unit)
}

// securityTxt follows RFC 9116, which wants a contact and an expiry less than a year away.
func securityTxt(v *visit) error {
	policy := v.URL.String() + "/security#reporting-a-flaw"
	expires := time.Now().UTC().Truncate(24*time.Hour).AddDate(0, 0, 30)
	v.w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	// The visitor may have gone.
	_, _ = fmt.Fprintf(v.w, "Contact: %s\nExpires: %s\nPolicy: %s\nCanonical: %s/.well-known/security.txt\n",
		cmp.Or(v.Disclosure.SecurityContact, policy), expires.Format(time.RFC3339), policy, v.URL)
	return nil
}
