package web

import (
	"strings"

	"parley/internal/core/message"
	"parley/internal/core/project"
	"parley/internal/transport/web/page"
)

const shownPins = 5

var projectRoutes = []route{
	{pattern: "GET /projects", handle: listProjects},
	{pattern: "POST /projects", handle: createProject},
	{pattern: "GET /projects/{owner}/{handle}", handle: showProjectThreads},
}

func (v *visit) projectName() string {
	return strings.ToLower(strings.TrimPrefix(v.r.PathValue("owner"), "@") + "/" + v.r.PathValue("handle"))
}

func listProjects(v *visit) error {
	projects, err := project.List(v.ctx, v.me)
	if err != nil {
		return err
	}
	invitations, err := invitationCards(v)
	if err != nil {
		return err
	}
	return v.page("Projects", "projects", page.Projects(v.me.Address, projects, invitations))
}

func createProject(v *visit) error {
	name, err := project.Create(v.ctx, v.me, v.field("name"))
	if err != nil {
		return err
	}
	return v.goTo("/projects/" + name)
}

func showProjectThreads(v *visit) error {
	p, err := project.Get(v.ctx, v.me, v.projectName())
	if err != nil {
		return err
	}
	list, err := message.ListThreads(v.ctx, v.me, message.ListQuery{Project: p.Name, After: v.field("after"), Limit: rowsPerPage})
	if err != nil {
		return err
	}
	var pins message.Pins
	if v.field("after") == "" {
		if pins, err = message.PinsOf(v.ctx, v.me, p.ID, shownPins); err != nil {
			return err
		}
	}
	return v.page(p.Name, "projects", page.ProjectThreads(v.me.Address, p, pins, list, v.field("after") != ""))
}
