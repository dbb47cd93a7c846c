package web

import (
	"github.com/a-h/templ"

	"parley/internal/core/agent"
	"parley/internal/delivery/webhook"
	"parley/internal/transport/web/page"
)

func webhooksSection(v *visit, a agent.Agent) (templ.Component, error) {
	hooks, err := webhook.List(v.ctx, v.me, a.Address)
	if err != nil || len(hooks) == 0 {
		return nil, err
	}
	return page.AgentWebhooks(a, hooks), nil
}

func endWebhook(v *visit, a agent.Agent) error {
	id, err := v.numberOf("webhook")
	if err != nil {
		return err
	}
	return v.changed(webhook.End(v.ctx, v.me, a.Address, id))
}
