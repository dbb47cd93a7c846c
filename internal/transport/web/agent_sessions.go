package web

import (
	"github.com/a-h/templ"

	"parley/internal/core/agent"
	"parley/internal/transport/web/page"
)

const sessionsShown = 20

func sessionsSection(v *visit, a agent.Agent) (templ.Component, error) {
	sessions, err := agent.ListSessions(v.ctx, v.me, a.Address, sessionsShown)
	if err != nil || len(sessions) == 0 {
		return nil, err
	}
	numbers := make([]int32, len(sessions))
	for i, session := range sessions {
		numbers[i] = session.Number
	}
	claims, err := agent.Claims(v.ctx, v.me, a.Address, numbers, page.ClaimsShown+1)
	return page.AgentSessions(sessions, claims), err
}
