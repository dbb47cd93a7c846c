package web

import (
	"errors"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"parley/internal/auth/oauth"
	"parley/internal/core/agent"
	"parley/internal/transport/web/page"
)

// The harness's request stays in the URL, so it survives signing in and is checked again with the answer.
var consentRoutes = []route{
	{pattern: "GET " + oauth.AuthorizePath, handle: withAuthorization(showConsent)},
	{pattern: "POST " + oauth.AuthorizePath, handle: withAuthorization(answerConsent)},
}

func withAuthorization(handle func(*visit, *oauth.Request) error) func(*visit) error {
	return func(v *visit) error {
		if err := v.me.Check(v.ctx); err != nil {
			return err
		}
		request, err := v.OAuth.Read(v.ctx, v.r.URL.Query())
		if bounce, ok := errors.AsType[*oauth.Bounce](err); ok {
			return v.goTo(bounce.Location)
		} else if err != nil {
			return err
		}
		return handle(v, request)
	}
}

var firstWord = regexp.MustCompile(`^[a-z0-9]{1,32}`)

func showConsent(v *visit, request *oauth.Request) error {
	agents, err := agent.Addresses(v.ctx, v.me)
	if err != nil {
		return err
	}
	form := page.ConsentForm{
		Request: request, Action: (&url.URL{Path: oauth.AuthorizePath, RawQuery: v.r.URL.RawQuery}).String(),
		Person: v.me.Address, Agents: agents,
	}
	if !request.Preregistered {
		form.NewHandle = firstWord.FindString(strings.ToLower(request.Client.Name))
	}
	// No existing agent is ever chosen for the person: a hasty click would hand over the wrong mailbox.
	if len(agents) == 0 {
		form.Chosen = page.NewAgentChoice
	} else if slices.Contains(agents, v.me.Address+"/"+form.NewHandle) {
		form.NewHandle = ""
	}
	return v.standalone("Connect a harness", page.Consent(form))
}

func answerConsent(v *visit, request *oauth.Request) (err error) {
	// The harness wrote the query, so only the body counts as the person's answer.
	v.r.Form = v.r.PostForm
	if v.field("answer") != "allow" {
		return v.goTo(request.Deny())
	}
	address := v.field("agent")
	if address == page.NewAgentChoice {
		if address, err = agent.CreateLike(v.ctx, v.me, v.field("handle"), agent.DefaultPolicy, v.ownAgent(v.field("like"))); err != nil {
			return err
		}
	}
	location, err := request.Allow(v.ctx, v.me, address, v.ticked("read_only"))
	if err != nil {
		return err
	}
	return v.goTo(location)
}
