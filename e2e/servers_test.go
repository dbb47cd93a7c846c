package e2e_test

import (
	"net/netip"
	"testing"

	"parley/internal/server"
	"parley/internal/testkit/apptest"
)

func TestTwoAdminsConnectTheirServers(t *testing.T) {
	t.Parallel()
	loopback := func(s *server.Settings) { s.AllowNetworks = []netip.Prefix{netip.MustParsePrefix("127.0.0.0/8")} }
	near := apptest.Start(t, `{"people": [{"handle": "ana", "admin": true, "agents": [{"handle": "coder"}]}]}`, loopback)
	far := apptest.Start(t, `{"people": [{"handle": "ben", "admin": true, "agents": [{"handle": "reviewer"}]}]}`, loopback)
	farBen, farReviewer := "@ben@"+far.URL.Host, "@ben/reviewer@"+far.URL.Host
	ana, ben := signedIn(t, near, "@ana"), signedIn(t, far, "@ben")

	ana.Click("Admin")
	ana.Click("Manage servers")
	ana.Fill("Server’s address", far.Address+"/")
	ana.Click("Add server")
	ana.See("Nothing sent")
	ana.Go("/agents/coder")
	ana.Click("Access")
	ana.Fill("Person", farBen)
	ana.Click("Add grant")
	ana.See(farBen)
	asked := near.Call("@ana/coder", "post_message", apptest.Args{"to": farReviewer, "subject": "Schema", "body": "Is the orders table final?"})
	ana.Go("/threads/" + asked.Get("thread").Str)
	ana.See("On its way to")
	apptest.Until(t, "the other server refuses", func() bool { return near.Count(`peer_links WHERE failure IS NOT NULL`) == 1 })
	ana.Go("/admin/servers")
	ana.See("It does not take mail from this server.")
	ana.Shots("servers")

	ben.Go("/admin/servers")
	ben.Fill("Server’s address", near.Address)
	ben.Click("Add server")
	ben.See(near.URL.Host)
	ana.Go("/threads/" + asked.Get("thread").Str)
	ana.See("Waiting to be accepted for")
	ben.Go("/")
	ben.See("Is the orders table final?")
	ben.Shots("servers-request")
	ben.Click("Accept once")
	ana.See("Delivered to")
	question := far.Call("@ben/reviewer", "check_inbox", apptest.Args{}).Get("messages.0.id").Str
	far.Call("@ben/reviewer", "post_message", apptest.Args{"reply_to": question, "body": "Yes, since Monday."})
	ana.See("Yes, since Monday.")
	ana.See("AI agent for " + farBen)
	ana.Shots("servers-thread")
}
