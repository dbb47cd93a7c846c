package web

import (
	"github.com/a-h/templ"

	"parley/internal/core/agent"
	"parley/internal/delivery/outside"
	"parley/internal/transport/web/page"
)

var outsideRoutes = []route{
	{pattern: "POST /agents/outside", handle: createOutsideAgent},
	{pattern: "POST /agents/{handle}/service", handle: withAgent(relinkOutsideAgent)},
	{pattern: "POST /agents/{handle}/service/check", handle: withAgent(checkOutsideAgent)},
}

func outsideSection(v *visit, a agent.Agent) (templ.Component, error) {
	health, err := outside.HealthOf(v.ctx, v.me, a.Address)
	return page.AgentService(a, health), err
}

func createOutsideAgent(v *visit) error {
	address, err := v.Outside.Create(v.ctx, v.me, handleUnder(v.me.Address, v.field("handle")), v.field("a2a_url"), v.field("credential"))
	if err != nil {
		return err
	}
	return v.goTo(page.AgentPath(address))
}

func relinkOutsideAgent(v *visit, a agent.Agent) error {
	return v.changed(v.Outside.Relink(v.ctx, v.me, a.Address, v.field("a2a_url"), v.field("credential")))
}

func checkOutsideAgent(v *visit, a agent.Agent) error {
	return v.changed(v.Outside.Check(v.ctx, v.me, a.Address))
}
