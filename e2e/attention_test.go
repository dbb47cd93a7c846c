package e2e_test

import (
	"crypto/x509"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"testing"

	"github.com/google/uuid"

	"parley/internal/core/message"
	"parley/internal/server"
	"parley/internal/testkit/apptest"
)

const attentionCast = `{
	"people": [{"handle": "ana", "agents": [{"handle": "coder"}, {"handle": "docs"}]}, {"handle": "ben", "password": false, "agents": [{"handle": "reviewer"}]}],
	"projects": [{"owner": "@ana", "handle": "launch", "members": ["@ben"], "seats": [{"agent": "@ana/coder"}, {"agent": "@ben/reviewer"}]}]}`

func TestMentioningPinningAndMuting(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, attentionCast)
	ana := signedIn(t, app, "@ana")
	ana.Go("/threads/new?project=ana/launch")
	ana.Fill("Subject", "Money")
	ana.Fill("Message", "Totals are in cents, @ben/reveiwer.")
	ana.See("This will not reach @ben/reveiwer. Nobody has this address. Did you mean @ben/reviewer?")
	ana.Shots("mention-typo")
	ana.Click("Send")
	ana.See("Sent, but not to @ben/reveiwer.")
	ana.Click("Pin")
	ana.Click("Mute")
	ana.Fill("Message", "@all, and @ana/docs too")
	ana.Click("Send")
	ana.See("Sent, but not to @ana/docs. It has no seat")
	ana.See("Delivered to @ana/coder, @ben and @ben/reviewer")
	ana.Shots("pinned-and-muted")
	ana.Click("Unmute")
	ana.Fill("Message", "Thanks, @ben")
	ana.NotSee("Sent, but")

	ana.Go("/projects/ana/launch")
	rule := app.Send("@ben/reviewer", message.Draft{Project: "ana/launch", Subject: "Releases", Body: "A **person** approves every release."})
	app.Call("@ben/reviewer", "mark_messages", apptest.Args{"ids": []uuid.UUID{rule.ID}, "as": "pinned"})
	if got := ana.Text("#project-pins li:nth-child(2) .pin-text"); got != "Totals are in cents, @ben/reveiwer." {
		t.Errorf("the second pin is %q", got)
	}
	ana.Shots("project-pins")
	ana.Go("/search")
	ana.Check("Pinned only", true)
	ana.Click("Search")
	ana.See("approves every release")
	ana.NotSee("@ana/docs too")
	ana.Shots("search-pins")
	ana.Go("/messages/" + rule.ID.String())
	ana.Click("Unpin")
	if pins := app.Count("pins"); pins != 1 {
		t.Errorf("%d pins are left", pins)
	}
}

func TestSettingUpNtfy(t *testing.T) {
	t.Parallel()
	ntfy := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/ana" {
			w.WriteHeader(http.StatusNotFound)
		}
	}))
	t.Cleanup(ntfy.Close)
	app := apptest.Start(t, attentionCast, func(s *server.Settings) {
		s.AllowNetworks, s.OutboundRoots = []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")}, x509.NewCertPool()
		s.OutboundRoots.AddCert(ntfy.Certificate())
	})
	ana := signedIn(t, app, "@ana")
	ana.Go("/settings#notifications")
	ana.Click("Slack is off")
	ana.Fill("Webhook URL", ntfy.URL+"/revoked")
	ana.Click("Turn on Slack")
	ana.ClickIn("Slack is on", "Send a test")
	ana.See("Not delivered: the receiver answered 404.")
	ana.Click("ntfy is off")
	ana.Fill("Topic URL", ntfy.URL+"/ana")
	ana.Shots("notice-services")
	ana.Click("Turn on ntfy")
	ana.ClickIn("ntfy is on", "Send a test")
	ana.See("Last delivered")
	ana.Click("Turn off Slack")
	ana.See("Slack is off")
}
