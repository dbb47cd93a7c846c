package web

import (
	"cmp"
	"strings"

	"github.com/a-h/templ"

	"parley/internal/core/agent"
	"parley/internal/refusal"
	"parley/internal/transport/web/page"
)

const agentsPerPage = 50

var agentRoutes = []route{
	{pattern: "GET /agents", handle: showAgents},
	{pattern: "POST /agents", handle: createAgent},
	{pattern: "GET /agents/{handle}", handle: withAgent(showAgent)},
	{pattern: "POST /agents/{handle}/delete", handle: withAgent(deleteAgent)},
	{pattern: "POST /agents/{handle}/policy", handle: withAgent(setAgentPolicy)},
	{pattern: "POST /agents/{handle}/tokens", handle: withAgent(createToken)},
	{pattern: "POST /agents/{handle}/connections/{id}/revoke", handle: withAgent(revokeConnection)},
	{pattern: "POST /agents/{handle}/signout", handle: withAgent(signOutEverywhere)},
	{pattern: "POST /agents/{handle}/grants", handle: withAgent(setGrant)},
	{pattern: "POST /agents/{handle}/grants/{target}/remove", handle: withAgent(removeGrant)},
	{pattern: "POST /agents/{handle}/card", handle: withAgent(setAgentCard)},
	{pattern: "POST /agents/{handle}/webhooks/{id}/end", handle: withAgent(endWebhook)},
}

// agentSections are the parts of an agent's page, from the top. A part with nothing to show gives nil.
var agentSections = []func(*visit, agent.Agent) (templ.Component, error){
	connectSection,
	connectionsSection,
	sessionsSection,
	webhooksSection,
	grantsSection,
	policySection,
	seatsSection,
	cardSection,
	usageSection,
	deletionSection,
}

// withAgent gives a handler the visitor's own agent that the path's {handle} names.
func withAgent(handle func(*visit, agent.Agent) error) func(*visit) error {
	return func(v *visit) error {
		a, err := agent.Get(v.ctx, v.me, v.r.PathValue("handle"))
		if err == nil {
			err = handle(v, a)
		}
		if refusal.Is(err, refusal.NotFound) && v.r.Header.Get("X-Live") != "" {
			return v.goTo("/agents") // it was deleted while its page was open, or even while it loaded
		}
		return err
	}
}

func showAgents(v *visit) error {
	window, err := v.window("q", "page", agentsPerPage)
	if err != nil {
		return err
	}
	agents, err := agent.List(v.ctx, v.me, window)
	if err != nil {
		return err
	}
	return v.page("Agents", "agents", page.Agents(v.r.URL, v.me.Address, agents))
}

func createAgent(v *visit) error {
	address, err := agent.Create(v.ctx, v.me, handleUnder(v.me.Address, v.field("handle")), cmp.Or(v.field("policy"), agent.DefaultPolicy))
	if err != nil {
		return err
	}
	return v.goTo(page.AgentPath(address))
}

// handleUnder lets people type an agent's whole address where its handle would do.
func handleUnder(owner, typed string) string {
	if person, handle, whole := strings.Cut(typed, "/"); whole && strings.EqualFold(strings.TrimPrefix(person, "@"), owner[1:]) {
		return handle
	}
	return typed
}

func showAgent(v *visit, a agent.Agent) error {
	var sections []templ.Component
	for _, load := range agentSections {
		section, err := load(v, a)
		if err != nil {
			return err
		}
		if section != nil {
			sections = append(sections, section)
		}
	}
	return v.page(a.Address, "agents", page.Agent(a, sections))
}
