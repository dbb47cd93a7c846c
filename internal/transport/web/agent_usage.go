package web

import (
	"github.com/a-h/templ"

	"parley/internal/core/agent"
	"parley/internal/transport/web/page"
)

func usageSection(v *visit, a agent.Agent) (templ.Component, error) {
	usage, err := agent.UsageOf(v.ctx, v.me, a)
	return page.AgentUsage(usage), err
}
