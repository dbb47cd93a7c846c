package web

import (
	"github.com/a-h/templ"

	"parley/internal/core/agent"
	"parley/internal/transport/web/page"
)

func policySection(v *visit, a agent.Agent) (templ.Component, error) {
	domain, err := agent.WorkDomain(v.ctx, v.me)
	return page.AgentPolicy(a, domain), err
}

func setAgentPolicy(v *visit, a agent.Agent) error {
	return v.changed(agent.SetPolicy(v.ctx, v.me, a.Address, v.field("policy")))
}
