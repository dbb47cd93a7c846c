package e2e_test

import (
	"net/http"
	"strings"
	"testing"

	"parley/internal/core/message"
	"parley/internal/refusal"
	"parley/internal/testkit/apptest"
)

func TestOwnerMakesAndConnectsAnAgent(t *testing.T) {
	t.Parallel()
	receiver, trusted := webhookReceiver(t)
	app := apptest.Start(t, apptest.Pair, trusted)
	ana := signedIn(t, app, "@ana")
	ana.ExpectStatus(http.StatusUnprocessableEntity)
	ana.Click("Agents")
	ana.Fill("New agent's name", "my docs")
	ana.Click("Make agent")
	ana.See("Use 1 to 32 ASCII letters")
	ana.Shots("agents")
	ana.Fill("New agent's name", "docs")
	ana.Press("Enter")
	ana.See("Waiting for its first call")
	ana.Click("Claude Code")
	ana.See("parley connect claude")

	ana.Fill("Token name", "<img src=x>")
	ana.Click("Make token")
	app.Tokens["@ana/docs"] = ana.Text("#token")
	app.RPC(app.Tokens["@ana/docs"], []byte(`{"jsonrpc": "2.0", "id": 1, "method": "initialize",
		"params": {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "some-harness", "version": "1.2"}}}`))
	ana.See("Connected.")
	ana.See("some-harness 1.2")
	ana.See("<img src=x>")
	ana.See(app.Tokens["@ana/docs"]) // a live update must not take away the only copy

	ana.Shots("agent-connect")

	ana.Click("Access")
	ana.Fill("Person", "@bne")
	ana.Click("Add grant")
	ana.See("Nobody has the address @bne")
	ana.Fill("Person", "b")
	ana.Text(`#grant-suggestions option[value="@ben"]`)
	ana.Fill("Person", "Ben")
	ana.Click("Add grant")
	draft := message.Draft{To: []string{"@ben"}, Subject: "Docs", Body: "Hello"}
	app.Send("@ana/docs", draft)
	ana.Check("Review mode for @ben", true)
	if got := app.Send("@ana/docs", draft).State; got != "held" {
		t.Errorf("in Review mode the message is %s", got)
	}
	ana.Click("Overview")
	ana.See("It sent 2 messages")
	ana.Click("Access")
	ana.ClickIn("Replies", "Grant with Review")
	ana.Click("Grant one conversation instead")
	ana.Click("Grant conversation")
	ana.See("Docs With @ben")
	ana.Check("Closed", true)
	ana.Click("Save policy")
	ana.See("Its policy is Closed.")
	ana.Shots("agent")
	subscribeToMail(t, app, "@ana/docs", receiver)
	ana.ClickIn("With @ben", "Remove")
	ana.NotSee("With @ben")

	ana.Click("Connect")
	ana.See("nothing delivered yet")
	ana.See(app.Tokens["@ana/docs"]) // nor must a change of tab
	ana.Click("Sign out everywhere")
	ana.See("Signed out.")
	ana.See("The token that was shown here has been revoked.")
	ana.NotSee(app.Tokens["@ana/docs"])
	ana.Shots("agent-signed-out")
	if got := app.CallWith(app.Tokens["@ana/docs"], "whoami", apptest.Args{}).Status; got != http.StatusUnauthorized {
		t.Errorf("after signing out, the token gets status %d", got)
	}
	ana.Click("Activity")
	ana.See("You set the policy of @ana/docs to closed.")
	ana.Shots("activity")
}

func TestTwoPeopleSetWhoCanReachWhom(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair)
	ana, cyd := signedIn(t, app, "@ana"), signedIn(t, app, "@cyd")
	cyd.Click("People")
	cyd.See("No contacts yet")
	cyd.Fill("Add a contact", "ana")
	cyd.Click("Send request")
	cyd.See("They have not answered yet.")
	app.SQL(`SELECT record((party_at('@ana')).id, 'project_joined', '@ben', 'ana/launch', p_is_news => true)`)
	ana.Go("/")
	ana.See("@cyd wants to be your contact")
	ana.Shots("contact-request")
	ana.Click("Dismiss")
	ana.NotSee("@ben joined")
	ana.Click("Accept")
	cyd.See("You are contacts.")

	ana.Click("People")
	ana.Shots("people")
	ana.Click("@cyd")
	ana.Check("Never", true)
	ana.Click("Save rule")
	ana.Fill("Their agent", "scout")
	ana.Click("Set rule")
	ana.See("Rule: ask")
	ana.Shots("person")

	ana.Click("Who can reach whom")
	ana.Shots("reach")
	ana.Click("@ana/coder to @cyd: no. From them: yes.")
	ana.See("Refused: @ana/coder has no grant that covers @cyd.")
	ana.Shots("reach-why")
	ana.Press("Escape")
	ana.Press("ArrowDown")
	ana.Press("Enter")
	ana.See("Refused: your rule for @cyd's agents is never.")
	ana.Click("Add a grant")
	ana.Check("Start in Review mode", true)
	ana.Click("Add grant")
	ana.Click("Its reach")
	ana.Click("@ana/coder to @cyd: waits for you. From them: yes.")
	ana.See("Waits for your review: the grant to @cyd is in Review mode.")

	cyd.Click("Remove contact")
	ana.See("Waits in your requests: you are not contacts") // the open explanation follows
	_, err := app.TrySend("@ana/coder", message.Draft{To: []string{"@cyd"}, Body: "Hello"})
	apptest.Refused(t, err, refusal.NoGrant)

	cyd.Click("Ask to be contacts")
	ana.Go("/")
	ana.ClickIn("@cyd wants to be your contact", "Block")
	ana.NotSee("@cyd wants")
	if page := cyd.Text("main"); !strings.Contains(page, "They have not answered yet.") {
		t.Errorf("the blocked person sees:\n%s", page)
	}
}
