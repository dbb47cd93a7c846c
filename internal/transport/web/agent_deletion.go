package web

import (
	"github.com/a-h/templ"

	"parley/internal/core/agent"
	"parley/internal/transport/web/page"
)

func deletionSection(_ *visit, a agent.Agent) (templ.Component, error) {
	return page.AgentDeletion(a), nil
}

func deleteAgent(v *visit, a agent.Agent) error {
	if err := agent.Delete(v.ctx, v.me, a.Address, v.field("confirm")); err != nil {
		return err
	}
	return v.goTo("/agents")
}
