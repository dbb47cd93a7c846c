package web

import (
	"parley/internal/core/project"
	"parley/internal/transport/web/page"
)

var projectSettingsRoutes = []route{
	{pattern: "GET /projects/{owner}/{handle}/settings", handle: showProjectSettings},
	{pattern: "POST /projects/{owner}/{handle}/rename", handle: renameProject},
	{pattern: "POST /projects/{owner}/{handle}/handover", handle: handOverProject},
	{pattern: "POST /projects/{owner}/{handle}/close", handle: closeProject},
	{pattern: "POST /projects/{owner}/{handle}/reopen", handle: reopenProject},
}

func showProjectSettings(v *visit) error {
	p, err := project.Get(v.ctx, v.me, v.projectName())
	if err != nil {
		return err
	}
	if !p.IsMine || p.IsHome {
		return v.goTo("/projects/" + p.Name)
	}
	members, err := project.Members(v.ctx, v.me, p)
	if err != nil {
		return err
	}
	former, err := project.FormerNames(v.ctx, v.me, p)
	if err != nil {
		return err
	}
	return v.page(p.Name, "projects", page.ProjectSettings(p, members, former))
}

func renameProject(v *visit) error {
	name, err := project.Rename(v.ctx, v.me, v.projectName(), v.field("name"))
	if err != nil {
		return err
	}
	return v.goTo("/projects/" + name + "/settings")
}

func handOverProject(v *visit) error {
	name, err := project.HandOver(v.ctx, v.me, v.projectName(), v.field("person"))
	if err != nil {
		return err
	}
	return v.goTo("/projects/" + name + "/members")
}

func closeProject(v *visit) error { return v.changed(project.Close(v.ctx, v.me, v.projectName())) }

func reopenProject(v *visit) error { return v.changed(project.Reopen(v.ctx, v.me, v.projectName())) }
