package web

import (
	"strings"

	"parley/internal/core/project"
)

var projectAccessRoutes = []route{
	{pattern: "POST /projects/{owner}/{handle}/rule", handle: setProjectRule},
	{pattern: "POST /projects/{owner}/{handle}/grants", handle: grantSpeakers},
}

func setProjectRule(v *visit) error {
	return v.changed(project.SetRule(v.ctx, v.me, v.projectName(), strings.ToLower(v.field("mode"))))
}

func grantSpeakers(v *visit) error {
	return v.changed(project.GrantSpeakers(v.ctx, v.me, v.projectName()))
}
