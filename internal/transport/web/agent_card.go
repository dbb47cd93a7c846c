package web

import (
	"github.com/a-h/templ"

	"parley/internal/core/agent"
	"parley/internal/transport/web/page"
)

func cardSection(v *visit, a agent.Agent) (templ.Component, error) {
	card, err := agent.CardOf(v.ctx, v.Gate, v.me, a.Address)
	return page.AgentCard(a, card, agent.Endpoint(v.URL, a.Address)), err
}

func setAgentCard(v *visit, a agent.Agent) error {
	return v.changed(agent.SetCard(v.ctx, v.me, a.Address, v.writing("description"), v.writing("skills")))
}
