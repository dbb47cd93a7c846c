package web

import (
	"cmp"
	"strings"

	"github.com/a-h/templ"

	"parley/internal/auth/caller"
	"parley/internal/core/agent"
	"parley/internal/owner/overview"
	"parley/internal/refusal"
	"parley/internal/transport/web/page"
	"parley/internal/transport/web/view"
)

const agentsPerPage = 50

var agentRoutes = []route{
	{pattern: "GET /agents", handle: showAgents},
	{pattern: "POST /agents", handle: createAgent},
	{pattern: "GET /agents/{handle}", handle: withAgent(showAgent)},
	{pattern: "POST /agents/{handle}/delete", handle: withAgent(deleteAgent)},
	{pattern: "POST /agents/{handle}/policy", handle: withAgent(setAgentPolicy)},
	{pattern: "POST /agents/{handle}/tokens", handle: withAgent(createToken)},
	{pattern: "GET /agents/{handle}/tokens/{prefix}", handle: withAgent(checkNewToken)},
	{pattern: "POST /agents/{handle}/connections/{id}/revoke", handle: withAgent(revokeConnection)},
	{pattern: "POST /agents/{handle}/signout", handle: withAgent(signOutEverywhere)},
	{pattern: "POST /agents/{handle}/grants", handle: withAgent(setGrant)},
	{pattern: "POST /agents/{handle}/grants/{target}/remove", handle: withAgent(removeGrant)},
	{pattern: "POST /agents/{handle}/card", handle: withAgent(setAgentCard)},
	{pattern: "POST /agents/{handle}/webhooks/{id}/end", handle: withAgent(endWebhook)},
}

// agentSection loads one part of an agent's page. A part with nothing to show gives nil.
type agentSection func(*visit, agent.Agent) (templ.Component, error)

// agentTabs are all in the one page, so a link to any part's id opens its tab.
var agentTabs = []struct {
	id, label string
	sections  []agentSection
}{
	{"overview", "Overview", []agentSection{sessionsSection, usageSection}},
	{"setup", "Connect", []agentSection{connectSection, connectionsSection, webhooksSection}},
	{"access", "Access", []agentSection{grantsSection, policySection, seatsSection}},
	{"advanced", "Advanced", []agentSection{cardSection, deletionSection}},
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
	onlyStuck := v.field("show") == "stuck"
	team, err := overview.OfTeam(v.ctx, v.me, window, onlyStuck)
	if err != nil {
		return err
	}
	all, err := agent.Addresses(v.ctx, v.me)
	if err != nil {
		return err
	}
	return v.page("Agents", "agents", page.Agents(v.r.URL, v.me.Address, all, team, onlyStuck))
}

func createAgent(v *visit) error {
	address, err := agent.CreateLike(v.ctx, v.me, handleUnder(v.me.Address, v.field("handle")), cmp.Or(v.field("policy"), agent.DefaultPolicy),
		v.ownAgent(v.field("like")))
	if err != nil {
		return err
	}
	return v.goTo(page.AgentPath(address))
}

// handleUnder lets people type an agent's whole address where its handle would do.
func handleUnder(owner, typed string) string {
	if _, handle, whole := strings.Cut(typed, "/"); whole && strings.EqualFold(strings.TrimPrefix(caller.OwnerOf(typed), "@"), owner[1:]) {
		handle, _, _ = strings.Cut(handle, "@")
		return handle
	}
	return typed
}

// ownAgent is the address of one of the visitor's agents, typed whole or as its handle. Empty stays empty.
func (v *visit) ownAgent(typed string) string {
	if typed == "" {
		return ""
	}
	return v.me.Address + "/" + strings.ToLower(handleUnder(v.me.Address, typed))
}

func showAgent(v *visit, a agent.Agent) error {
	report, err := overview.Of(v.ctx, v.me, a)
	if err != nil {
		return err
	}
	panels := make([]view.Panel, len(agentTabs))
	for i, tab := range agentTabs {
		var sections []templ.Component
		for _, load := range tab.sections {
			section, err := load(v, a)
			if err != nil {
				return err
			}
			if section != nil {
				sections = append(sections, section)
			}
		}
		panels[i] = view.Panel{ID: tab.id, Label: tab.label, Content: templ.Join(sections...)}
	}
	return v.page(a.Address, "agents", page.Agent(report, panels, firstAgentTab(v, a)))
}

// firstAgentTab is the one shown when the address has no fragment.
func firstAgentTab(v *visit, a agent.Agent) string {
	switch {
	case v.r.Form.Has("q") || v.r.Form.Has("page") || v.r.Form.Has("grant"):
		return "access"
	case a.LastUsed == nil || a.IsOutside:
		return "setup"
	}
	return "overview"
}
