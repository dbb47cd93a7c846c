package e2e_test

import (
	"strings"
	"testing"

	"parley/e2e/browser"
	"parley/internal/core/agent"
	"parley/internal/testkit/apptest"
)

func TestATeamStartsFromOneInvite(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair)
	ana := signedIn(t, app, "@ana")
	ana.Click("Projects")
	ana.Fill("Project name", "Spring launch")
	ana.Click("Create project")
	ana.See("No threads yet")
	ana.Shots("project-empty")
	ana.Click("Seat an agent")
	ana.Check("Follow everything", true)
	ana.Click("Give it a seat")
	ana.See("Follows everything")
	ana.Click("Members")
	ana.Fill("Invite a person", "Ben")
	ana.Click("Invite")
	ana.See("Invited")

	ben := signedIn(t, app, "@ben")
	ben.See("@ana invites you to ana/spring-launch")
	ben.Click("Projects")
	ben.Shots("projects")
	ben.Click("Join")
	ana.NotSee("Invited")
	ana.Shots("project-members")
	ben.Click("Seats")
	ben.Click("Give it a seat")
	ben.Click("Change")
	ben.Check("Review its posts", true)
	ben.Click("Save seat")
	ben.Shots("project-seats")
	app.Call("@ana/coder", "post_message", apptest.Args{"project": "ana/spring-launch", "subject": "<i>Plan</i>", "body": "First the schema."})

	ana.Click("Send them a team invite")
	ana.Fill("Label", "Dee, from design")
	ana.Click("Create invite")
	ana.See("Revoke")
	link := strings.TrimSpace(ana.Text("#invite-link"))
	ana.See("works only on the machine")
	ana.Shots("admin")
	ana.Go(link)
	ana.See("already signed in as @ana")
	ana.Shots("join-signed-in")
	ana.Go("/")

	dee := browser.New(t, app.Address)
	dee.Go(link)
	dee.Fill("Handle", "dee")
	dee.Fill("Password", "a long password")
	dee.Click("Create account")
	dee.Click("I have saved them")
	dee.See("Welcome, @dee")
	dee.Shots("welcome")
	dee.Click("Set me up")
	dee.See("See how to connect")
	ana.See("@dee joined ana/spring-launch with @dee/coder")
	ana.Shots("newcomer-card")
	ana.Click("Welcome @dee")
	ana.NotSee("@dee joined")

	token, err := agent.NewToken(t.Context(), app.As("@dee"), "@dee/coder", "test")
	apptest.Must(t, err)
	app.Tokens["@dee/coder"] = token
	app.Call("@dee/coder", "whoami", apptest.Args{})
	dee.See("say hello to @dee")
	dee.Shots("checklist")
	for from, to := range map[string]string{"@dee/coder": "@ana/coder", "@ana/coder": "@dee/coder"} {
		if sent := app.Call(from, "post_message", apptest.Args{"to": to, "body": "Hello"}); sent.Get("recipients.0.outcome").Str != "delivered" {
			t.Errorf("%s to %s: %s", from, to, sent)
		}
	}
	dee.NotSee("Get started")

	dee.Go("/projects/ana/spring-launch")
	dee.See("<i>Plan</i>")
	dee.ExpectStatus(404)
	ana.Go("/projects/ana/spring-launch/members")
	ana.ClickIn("@dee", "Remove")
	ana.See("End that direct access too")
	ana.Shots("member-removal")
	ana.Click("Remove from ana/spring-launch")
	dee.See("There is no such project")
	ana.See("Direct messages with members")

	ana.Go("/admin")
	ana.ClickIn("@ben", "Suspend")
	ben.See("New here?")
}

func TestAnOwnerRunsAProjectToItsEnd(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, `{
		"people": [{"handle": "ana", "admin": true, "agents": [{"handle": "coder"}]}, {"handle": "ben", "agents": [{"handle": "reviewer"}]}],
		"rules": [{"by": "@ben", "from": "ana/launch", "mode": "always"}],
		"projects": [{"owner": "@ana", "handle": "launch", "members": ["@ben"], "seats": [{"agent": "@ana/coder"}]}]}`)
	ana := signedIn(t, app, "@ana")
	ana.Go("/projects/ana/launch/members")
	ana.Click("Grant 1 agent seated to speak")
	ana.NotSee("None has a grant")
	ana.Shots("project-access")

	ana.Go("/agents")
	ana.Fill("New agent's name", "second")
	ana.Select("Grants and seats", "Same as coder")
	ana.Shots("agent-like")
	ana.Click("Make agent")
	ana.Click("Access")
	ana.See("Members of ana/launch")
	ana.Shots("agent-project-grant")
	token, err := agent.NewToken(t.Context(), app.As("@ana"), "@ana/second", "test")
	apptest.Must(t, err)
	app.Tokens["@ana/second"] = token
	if sent := app.Call("@ana/second", "post_message", apptest.Args{"to": "@ben/reviewer", "body": "Hello"}); sent.Get("recipients.0.outcome").Str != "delivered" {
		t.Errorf("the new agent's first message: %s", sent)
	}

	app.SQL(`SELECT add_agent($1, '@ana/bot' || n, 'contacts') FROM generate_series(10, 39) n`, app.As("@ana").Account)
	app.SQL(`INSERT INTO seats (project_id, agent_id, account_id, role) SELECT project_at('ana/launch'), id, account_id, 'listen' FROM parties WHERE address LIKE '@ana/bot%'`)
	ana.Go("/projects/ana/launch/seats")
	ana.Click("More seats")
	ana.See("@ana/second")
	ana.Shots("project-seats-paged")

	ana.Go("/threads/new?project=ana/launch")
	ana.Fill("Message", "Begun under the old name")
	ana.Go("/projects/ana/launch/settings")
	ana.Fill("Project name", "Lift off")
	ana.Click("Rename")
	ana.See("It also answers to ana/launch")
	ana.Shots("project-settings")
	ana.Click("New thread")
	ana.See("New thread in ana/lift-off")
	ana.Click("Send")
	ana.See("for all its members")
	ana.See("Begun under the old name")

	ana.Go("/settings/data")
	ana.See("ana/lift-off passes to @ben")
	ana.Shots("deletion-heirs")
	ana.Click("Hand it to someone else")
	ana.Select("New owner", "@ben")
	ana.Click("Hand over")
	ana.See("Leave ben/lift-off")

	ben := signedIn(t, app, "@ben")
	ben.Go("/projects/ana/launch/settings")
	ben.Click("Close project")
	ben.See("Reopen project")
	ana.See("This project is closed")
	ana.Click("Threads")
	ana.Shots("project-closed")
}
