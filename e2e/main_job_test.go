package e2e_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"parley/e2e/browser"
	"parley/internal/testkit/apptest"
	"parley/internal/testkit/pgtest"
)

// typeScriptAgent is an agent behind one of the official TypeScript MCP clients.
type typeScriptAgent struct {
	*nodeClient
	version string
}

func connectTypeScriptAgent(t *testing.T, library, serverURL, token string) *typeScriptAgent {
	t.Helper()
	client := startClient(t, "tools.mjs", token, library, serverURL+"/mcp")
	return &typeScriptAgent{client, gjson.Get(client.line(), "version").Str}
}

func (a *typeScriptAgent) start(tool string, args apptest.Args) {
	a.t.Helper()
	apptest.Must(a.t, json.NewEncoder(a.input).Encode(apptest.Args{"name": tool, "arguments": args}))
}

// gets waits for the next result, and checks it against paths and values in turn.
func (a *typeScriptAgent) gets(want ...string) gjson.Result {
	a.t.Helper()
	line := gjson.Parse(a.line())
	result := gjson.Parse(line.Get("content.0.text").Str)
	if line.Get("isError").Bool() != result.Get("error").Exists() {
		a.t.Fatalf("isError does not match the text: %s", line)
	}
	for i := 0; i < len(want); i += 2 {
		if got := result.Get(want[i]).String(); got != want[i+1] {
			a.t.Fatalf("%s is %q, want %q, in %s", want[i], got, want[i+1], result)
		}
	}
	return result
}

func (a *typeScriptAgent) call(tool string, args apptest.Args, want ...string) gjson.Result {
	a.t.Helper()
	a.start(tool, args)
	return a.gets(want...)
}

// TestTheMainJob goes from an empty folder to two people's agents talking, with nothing arranged behind the scenes.
func TestTheMainJob(t *testing.T) {
	t.Parallel()
	browser.RequireNode(t)
	parley := apptest.Serve(t, "serve", "--data", pgtest.Dir(t))
	signUp := func(link, handle string) *browser.Tab {
		tab := browser.New(t, parley.Address)
		tab.Go(link)
		tab.Fill("Handle", handle)
		tab.Fill("Password", "a long enough password")
		tab.Click("Create account")
		tab.Click("I have saved them")
		return tab
	}
	ana := signUp(parley.Address+"/join"+parley.After(parley.Address+"/join"), "ana")
	ana.Click("Admin")
	ana.Click("Create invite")
	ben := signUp(ana.Text("#invite-link"), "ben")

	ana.Click("People")
	ana.Fill("Add a contact", "@ben")
	ana.Click("Send request")
	ben.ClickIn("@ana wants to be your contact", "Accept")
	ana.See("You are contacts.")

	makeAgent := func(owner *browser.Tab, handle, library string) *typeScriptAgent {
		owner.Click("Agents")
		owner.Fill("New agent's name", handle)
		owner.Click("Make agent")
		owner.Click("Make token")
		agent := connectTypeScriptAgent(t, library, parley.Address, owner.Text("#token"))
		owner.See("Connected.")
		owner.See("typescript-" + library)
		return agent
	}
	coder, reviewer := makeAgent(ana, "coder", "sdk"), makeAgent(ben, "reviewer", "client")
	if coder.version != "2025-11-25" || reviewer.version != "2026-07-28" {
		t.Errorf("the clients agreed on the revisions %q and %q", coder.version, reviewer.version)
	}

	const question, answer = "Is orders.total in cents?", "Yes, it is in cents."
	asking := apptest.Args{"to": []string{"@ben/reviewer"}, "subject": "Schema", "body": question}
	coder.call("post_message", asking, "error.code", "no_grant")
	ana.Click("Access")
	ana.Fill("Person", "@ben")
	ana.Click("Add grant")
	asked := coder.call("post_message", asking, "state", "sent", "recipients.0.outcome", "pending")

	ben.Click("Needs you")
	ben.See(question)
	reviewer.start("check_inbox", apptest.Args{"wait_seconds": 50, "session": "long-poll"})
	// The poll has reached the server once its session is listed. Had it returned, this would read its result.
	apptest.Until(t, "the long poll is open", func() bool {
		return strings.Contains(reviewer.call("whoami", apptest.Args{}, "address", "@ben/reviewer", "unread", "0").Raw, "long-poll")
	})
	ben.Click("Accept once")
	reviewer.gets("messages.#", "1", "messages.0.untrusted.body", question, "messages.0.label.author", "@ana/coder")

	reviewer.call("post_message", apptest.Args{"to": []string{"@ana/coder"}, "body": "Another matter"}, "error.code", "no_grant")
	reviewer.call("post_message", apptest.Args{"reply_to": asked.Get("id").Str, "body": answer}, "recipients.0.outcome", "delivered")
	coder.call("check_inbox", apptest.Args{}, "messages.#", "1", "messages.0.untrusted.body", answer,
		"messages.0.label.author", "@ben/reviewer", "messages.0.label.kind", "agent",
		"messages.0.label.speaks_for", "@ben", "messages.0.label.relation", "contact")

	for _, owner := range []*browser.Tab{ana, ben} {
		owner.Click("Conversations")
		owner.Click("Schema")
		for _, text := range []string{question, answer, "AI agent for @ana", "AI agent for @ben"} {
			owner.See(text)
		}
		owner.ExpectNetworkErrors() // the server stops before the tab closes
	}
}
