package web

import (
	"cmp"
	"slices"
	"strings"

	"parley/internal/core/contact"
	"parley/internal/input/address"
	"parley/internal/input/listing"
	"parley/internal/refusal"
	"parley/internal/transport/web/page"
)

const (
	peoplePerPage       = 50
	contactSuggestions  = 10
	contactRequestLimit = 100
)

var peopleRoutes = []route{
	{pattern: "GET /people", handle: showPeople},
	{pattern: "POST /people", handle: askForContact},
	{pattern: "GET /contact-suggestions", handle: suggestContacts},
	{pattern: "GET /people/{handle}", handle: showPerson},
	{pattern: "POST /people/{handle}/{action}", handle: changePerson},
}

func showPeople(v *visit) error {
	window, err := v.window("q", "page", peoplePerPage)
	if err != nil {
		return err
	}
	list := cmp.Or(v.field("list"), "contacts")
	if !page.IsPeopleList(list) {
		return refusal.NoSuch("list")
	}
	lines, err := contact.List(v.ctx, v.me, list, window)
	if err != nil {
		return err
	}
	requests, err := contact.CountRequests(v.ctx, v.me)
	if err != nil {
		return err
	}
	return v.page("People", "people", page.People(v.r.URL, list, lines, requests))
}

func askForContact(v *visit) error {
	person, err := address.Parse(v.field("person"))
	if err != nil {
		return err
	}
	if _, err := contact.Request(v.ctx, v.me, person.String()); err != nil {
		return err
	}
	return v.goTo(page.PersonPath(person.String()))
}

func suggestContacts(v *visit) error {
	query, err := contact.Query(v.field("person"))
	if err != nil {
		return err
	}
	lines, err := contact.List(v.ctx, v.me, "contacts", listing.Window{Query: query, Number: 1, Size: contactSuggestions})
	if err != nil {
		return err
	}
	return v.fragment(page.ContactOptions(slices.DeleteFunc(lines.Items, func(line contact.Line) bool { return line.Blocked })))
}

func showPerson(v *visit) error {
	if handle, _ := address.Handle(v.r.PathValue("handle")); "@"+handle == v.me.Address {
		return v.goTo("/agents")
	}
	person, err := contact.Get(v.ctx, v.me, v.r.PathValue("handle"))
	if err != nil {
		return err
	}
	if person.Deleted {
		return v.page(person.Address, "people", page.DeletedPerson(person.Address))
	}
	rules, err := contact.AgentRules(v.ctx, v.me, person.Address)
	if err != nil {
		return err
	}
	return v.page(person.Address, "people", page.Person(person, rules))
}

func changePerson(v *visit) error {
	named, err := address.Parse(v.r.PathValue("handle"))
	if err != nil || named.Agent != "" {
		return refusal.NoSuch("person")
	}
	person := named.String()
	switch action := v.r.PathValue("action"); action {
	case "ask":
		_, err = contact.Request(v.ctx, v.me, person)
	case "accept":
		err = contact.Accept(v.ctx, v.me, person)
	case "drop":
		err = contact.DropRequest(v.ctx, v.me, person)
	case "remove":
		err = contact.Remove(v.ctx, v.me, person)
	case "block", "unblock":
		err = contact.SetBlock(v.ctx, v.me, person, action == "block")
	case "rule":
		err = setRule(v, person)
	default:
		err = refusal.NoSuch("page")
	}
	return v.changed(err)
}

// setRule is for all of a person's agents, unless the form has a field for one of them.
func setRule(v *visit, source string) error {
	if v.r.Form.Has("agent") {
		handle, err := address.Handle(handleUnder(source, v.field("agent")))
		if err != nil {
			return refusal.New(refusal.Invalid, "That is not the name of one of %s's agents.", source).
				Then("Write the part after the slash: reviewer for %s.", address.AgentOf(source, "reviewer"))
		}
		source = address.AgentOf(source, handle)
	}
	return contact.SetRule(v.ctx, v.me, source, strings.ToLower(v.field("mode")))
}

func contactRequestCards(v *visit) ([]page.Card, error) {
	askers, err := contact.Askers(v.ctx, v.me, contactRequestLimit)
	cards := make([]page.Card, len(askers))
	for i, asker := range askers {
		cards[i] = page.Card{At: asker.At, View: page.ContactRequestCard(asker)}
	}
	return cards, err
}
