package web

import (
	"github.com/a-h/templ"

	"parley/internal/core/agent"
	"parley/internal/core/project"
	"parley/internal/transport/web/page"
)

func seatsSection(v *visit, a agent.Agent) (templ.Component, error) {
	seats, err := project.SeatsOfAgent(v.ctx, v.me, a.ID)
	return page.AgentSeats(seats), err
}
