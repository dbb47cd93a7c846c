package web

import (
	"parley/internal/owner/reach"
	"parley/internal/transport/web/page"
)

const (
	reachPeoplePerPage = 10
	reachAgentsPerPage = 6
)

var reachRoutes = []route{
	{pattern: "GET /reach", handle: showReach},
	{pattern: "GET /reach/why", handle: explainReach},
}

func showReach(v *visit) error {
	people, err := v.window("q", "page", reachPeoplePerPage)
	if err != nil {
		return err
	}
	agents, err := v.window("agents", "agents-page", reachAgentsPerPage)
	if err != nil {
		return err
	}
	picture, err := reach.Draw(v.ctx, v.me, people, agents)
	if err != nil {
		return err
	}
	return v.page("Who can reach whom", "reach", page.Reach(v.r.URL, picture))
}

func explainReach(v *visit) error {
	rows, err := reach.Between(v.ctx, v.me, []string{v.field("mine")}, []string{v.field("theirs")})
	if err != nil {
		return err
	}
	return v.fragment(page.ReachWhy(rows[0][0]))
}
