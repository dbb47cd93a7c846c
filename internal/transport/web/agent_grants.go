package web

import (
	"slices"

	"github.com/a-h/templ"
	"github.com/google/uuid"

	"parley/internal/auth/caller"
	"parley/internal/core/agent"
	"parley/internal/core/message"
	"parley/internal/core/project"
	"parley/internal/refusal"
	"parley/internal/transport/web/page"
)

const (
	grantsPerPage   = 20
	threadsToChoose = 15
)

func grantsSection(v *visit, a agent.Agent) (templ.Component, error) {
	window, err := v.window("q", "page", grantsPerPage)
	if err != nil {
		return nil, err
	}
	grants := page.Grants{Agent: a, Here: v.r.URL, Suggested: v.field("grant")}
	if grants.WorkDomain, err = agent.WorkDomain(v.ctx, v.me); err != nil {
		return nil, err
	}
	if grants.Standing, err = agent.StandingGrants(v.ctx, v.me, a); err != nil {
		return nil, err
	}
	if grants.Named, err = agent.NamedGrants(v.ctx, v.me, a, window); err != nil {
		return nil, err
	}
	if grants.ToProjects, err = agent.ProjectGrants(v.ctx, v.me, a); err != nil {
		return nil, err
	}
	if grants.Projects, err = project.List(v.ctx, v.me); err != nil {
		return nil, err
	}
	var openings []uuid.UUID
	for _, grant := range grants.Named.Items {
		if grant.Message != uuid.Nil {
			openings = append(openings, grant.Message)
		}
	}
	if grants.Openings, err = message.GetAll(v.ctx, v.me, openings); err != nil {
		return nil, err
	}
	recent, err := message.ListThreads(v.ctx, v.me, message.ListQuery{Party: a.Address, Limit: threadsToChoose})
	// Only a direct thread with another account in it has any use for a grant.
	isOutsider := func(party string) bool { return caller.OwnerOf(party) != v.me.Address }
	grants.Threads = slices.DeleteFunc(recent.Threads, func(t message.Summary) bool { return !slices.ContainsFunc(t.Parties, isOutsider) })
	return page.AgentGrants(grants), err
}

func setGrant(v *visit, a agent.Agent) (err error) {
	grant := agent.Grant{Kind: v.field("kind"), Person: v.field("person"), Project: v.field("project"), Review: v.ticked("review")}
	if grant.Kind == "thread" {
		if grant.Thread, err = uuid.Parse(v.field("thread")); err != nil {
			return refusal.NoSuch("thread")
		}
	}
	return v.changed(agent.SaveGrant(v.ctx, v.me, a.Address, grant, new(v.ticked("exists"))))
}

func removeGrant(v *visit, a agent.Agent) error {
	return v.changed(agent.RemoveGrant(v.ctx, v.me, a.Address, v.r.PathValue("target")))
}
