package web

import (
	"parley/internal/core/project"
	"parley/internal/refusal"
	"parley/internal/transport/web/page"
)

var teamRoutes = []route{
	{pattern: "GET /welcome", handle: showWelcome},
	{pattern: "POST /welcome", handle: takeOffer},
	{pattern: "POST /newcomers/{handle}/welcome", handle: welcomeNewcomer},
	{pattern: "POST /newcomers/{handle}/decline", handle: declineNewcomer},
}

// firstPage is where someone goes who has just signed up. The account exists by now, so a failure
// here must not look like one of signing up; the queue offers the team too.
func (v *visit) firstPage(cookie string) string {
	if me, err := v.Gate.Person(v.ctx, cookie); err == nil {
		if _, err := project.OfferTo(v.ctx, me); err == nil {
			return "/welcome"
		}
	}
	return "/"
}

func showWelcome(v *visit) error {
	offer, err := project.OfferTo(v.ctx, v.me)
	if refusal.Is(err, refusal.NotFound) {
		return v.goTo("/")
	} else if err != nil {
		return err
	}
	return v.page("Welcome", "needs", page.Welcome(v.me.Address, offer))
}

func takeOffer(v *visit) error {
	if err := project.TakeOffer(v.ctx, v.me, project.Choices{
		Project: v.field("project"), Members: v.r.Form["member"],
		Join: v.ticked("join"), Contacts: v.ticked("contacts"), MakeAgent: v.ticked("make_agent"), Agent: v.field("agent"), Trust: v.ticked("trust"),
	}); err != nil {
		return err
	}
	return v.goTo("/")
}

func greetingCards(v *visit) (cards []page.Card, err error) {
	greetings, err := project.Greetings(v.ctx, v.me)
	if err != nil {
		return nil, err
	}
	agents := map[string][]project.Seat{}
	access := map[string]project.Access{}
	for _, g := range greetings {
		if _, known := agents[g.Project]; !known {
			if agents[g.Project], err = project.OwnSeats(v.ctx, v.me, g.Project); err != nil {
				return nil, err
			}
			if access[g.Project], err = project.AccessTo(v.ctx, v.me, g.Project); err != nil {
				return nil, err
			}
		}
		cards = append(cards, page.Card{At: g.At, View: page.GreetingCard(g, agents[g.Project], access[g.Project])})
	}
	return cards, nil
}

func welcomeNewcomer(v *visit) error {
	return v.changed(project.AnswerGreeting(v.ctx, v.me, "@"+v.r.PathValue("handle"),
		project.Welcome{Contact: v.ticked("contact"), AcceptAgents: v.ticked("accept_agents"), Grant: v.r.Form["grant"]}))
}

func declineNewcomer(v *visit) error {
	return v.changed(project.AnswerGreeting(v.ctx, v.me, "@"+v.r.PathValue("handle"), project.Welcome{}))
}
