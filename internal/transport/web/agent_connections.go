package web

import (
	"net/http"

	"github.com/a-h/templ"

	"parley/internal/core/agent"
	"parley/internal/local/harness"
	"parley/internal/transport/web/page"
)

func connectSection(v *visit, a agent.Agent) (templ.Component, error) {
	if a.IsOutside {
		return outsideSection(v, a)
	}
	return page.AgentConnect(a, v.URL.String(), harness.All()), nil
}

func connectionsSection(v *visit, a agent.Agent) (templ.Component, error) {
	connections, err := agent.Connections(v.ctx, v.me, a.Address)
	return page.AgentConnections(a, connections), err
}

func createToken(v *visit, a agent.Agent) error {
	token, err := agent.NewToken(v.ctx, v.me, a.Address, v.field("name"))
	if err != nil {
		return err
	}
	v.w.Header().Set("HX-Trigger", "changed")
	return v.fragment(page.NewToken(a, v.URL.String(), token))
}

// checkNewToken takes a token off the page once it has been revoked, here or anywhere.
func checkNewToken(v *visit, a agent.Agent) error {
	live, err := agent.IsLive(v.ctx, v.me, a, v.r.PathValue("prefix"))
	if err != nil {
		return err
	} else if !live {
		return v.fragment(page.TokenRevoked())
	}
	v.w.WriteHeader(http.StatusNoContent)
	return nil
}

func revokeConnection(v *visit, a agent.Agent) error {
	id, err := v.numberOf("connection")
	if err != nil {
		return err
	}
	return v.changed(agent.Revoke(v.ctx, v.me, a.Address, id))
}

func signOutEverywhere(v *visit, a agent.Agent) error {
	return v.changed(agent.RevokeAll(v.ctx, v.me, a.Address))
}
