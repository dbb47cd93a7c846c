package web

import (
	"slices"
	"strings"
	"unicode"

	"parley/internal/core/contact"
	"parley/internal/core/message"
	"parley/internal/input/address"
	"parley/internal/transport/web/page"
)

const maxSuggestions = 8

var recipientRoutes = []route{
	{pattern: "GET /addresses", handle: suggestAddresses},
	{pattern: "GET /contact-offers", handle: offerContact},
	{pattern: "POST /contact-offers/{handle}", handle: takeContactOffer},
}

// recipients reads the To field, however its addresses are separated.
func (v *visit) recipients() []string {
	return strings.FieldsFunc(strings.Join(v.r.Form["to"], ","), separatesAddresses)
}

func separatesAddresses(r rune) bool { return r == ',' || r == ';' || unicode.IsSpace(r) }

// suggestAddresses completes the last address in the To field.
func suggestAddresses(v *visit) error {
	typed := v.r.Form.Get("to")
	query, err := contact.Query(strings.TrimPrefix(typed, strings.TrimRightFunc(typed, func(r rune) bool { return !separatesAddresses(r) })))
	if err != nil {
		return v.fragment(page.AddressOptions(nil)) // nobody has such an address; sending says why
	}
	given := v.recipients()
	entries, err := contact.Directory(v.ctx, v.me, query, maxSuggestions+min(len(given), message.MaxRecipients)+1)
	if err != nil {
		return err
	}
	if query != "" {
		given = given[:len(given)-1]
	}
	entries = slices.DeleteFunc(entries, func(e contact.Entry) bool { return e.Address == v.me.Address || slices.Contains(given, e.Address) })
	return v.fragment(page.AddressOptions(entries[:min(len(entries), maxSuggestions)]))
}

// offerContact follows a refusal. It looks only at what was typed, so it cannot tell why someone refused.
func offerContact(v *visit) error {
	var people []string
	for _, typed := range v.recipients() {
		to, err := address.Parse(typed)
		if err == nil && to.Agent == "" && to.String() != v.me.Address && !slices.Contains(people, to.String()) && len(people) < message.MaxRecipients {
			people = append(people, to.String())
		}
	}
	if err := v.noteRefusers(people); err != nil {
		return err
	}
	return v.fragment(page.ContactOffers(people))
}

func takeContactOffer(v *visit) error {
	person, err := address.Parse(v.r.PathValue("handle"))
	if err != nil {
		return err
	}
	are, err := contact.Request(v.ctx, v.me, person.String())
	if err != nil {
		return err
	}
	return v.fragment(page.ContactOfferTaken(person.String(), are))
}
