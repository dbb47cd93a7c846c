package project_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"parley/internal/auth/signin"
	"parley/internal/core/agent"
	"parley/internal/core/message"
	"parley/internal/core/project"
	"parley/internal/refusal"
	"parley/internal/testkit/apptest"
)

func wantPage(t *testing.T, app *apptest.App, person, path string, texts ...string) {
	t.Helper()
	page := wantStatus(t, app.Get(person, path), http.StatusOK).Body
	for _, text := range texts {
		if unwanted, not := strings.CutPrefix(text, "!"); strings.Contains(page, unwanted) == not {
			t.Errorf("%s at %s: want %q", person, path, text)
		}
	}
}

func TestOldNamesLeadToAProjectAndToNoOther(t *testing.T) {
	t.Parallel()
	app, ctx := apptest.Start(t, team), t.Context()
	ana, ben := app.As("@ana"), app.As("@ben")
	first := post(app, "@ana", "before")
	apptest.Must(t, project.Invite(ctx, ana, launch, "@cyd"))
	_, err := project.Rename(ctx, ben, launch, "mine")
	apptest.Refused(t, err, refusal.Invalid)
	for _, taken := range []string{"home", "a/b/c"} {
		_, err = project.Rename(ctx, ana, launch, taken)
		apptest.Refused(t, err, refusal.Invalid)
	}
	_, err = project.Rename(ctx, ana, "ana/home", "house")
	apptest.Refused(t, err, refusal.Invalid)
	name, err := project.Rename(ctx, ana, launch, " Spring Launch ")
	apptest.Must(t, err)
	wantSame(t, "the new name", name, "ana/spring-launch")

	_, err = project.Create(ctx, ben, "spring-launch")
	apptest.Must(t, err)
	code := mint(t, app, launch)
	_, err = project.HandOver(ctx, ana, launch, "@cyd") // only invited
	apptest.Refused(t, err, refusal.Invalid)
	name, err = project.HandOver(ctx, ana, launch, "Ben")
	apptest.Must(t, err)
	wantSame(t, "the name under its new owner", name, "ben/spring-launch-2")
	apptest.Refused(t, project.Remove(ctx, ana, name, "@ben"), refusal.Invalid)
	invite, err := signin.CheckInvite(ctx, app.Gate, code)
	apptest.Must(t, err)
	wantSame(t, "the old owner's invite leads into", invite.Project, "")

	other, err := project.Create(ctx, ana, "other")
	apptest.Must(t, err)
	for _, old := range []string{launch, "ana/spring-launch"} {
		app.Call("@ana/coder", "post_message", apptest.Args{"project": old, "thread": first.Thread, "body": "to " + old})
		wantSame(t, "the listed project", app.Call("@ben/reviewer", "list_threads", apptest.Args{"project": old}).Get("threads.0.project").Str, name)
		wantSame(t, "the project found", app.Call("@ben/reviewer", "find_recipients", apptest.Args{"query": old}).Get("projects.0.project").Str, name)
		wantSame(t, "a search in it", app.Call("@ben/reviewer", "search_messages", apptest.Args{"project": old, "query": "before"}).Get("messages.#").Int(), 1)
		for _, path := range []string{"/projects/" + old, "/projects/" + old + "/tasks", "/projects/" + old + "/members", "/projects/" + old + "/seats", "/threads/new?project=" + old} {
			wantPage(t, app, "@ana", path, name)
		}
		wantSame(t, "an outsider's list", app.TryCall("@cyd/scout", "list_threads", apptest.Args{"project": old}).Get("error.code").Str, "not_found")
		_, err = project.Create(ctx, ana, old)
		apptest.Refused(t, err, refusal.Invalid)
		_, err = project.Rename(ctx, ana, other, old)
		apptest.Refused(t, err, refusal.Invalid)
	}
	post(app, "@ana/coder", "a new thread")
	apptest.Must(t, project.Answer(ctx, app.As("@cyd"), launch, true))
	wantPage(t, app, "@ben", "/", "renamed ana/launch to ana/spring-launch", "was handed over to you")

	name, err = project.HandOver(ctx, ben, name, "@ana")
	apptest.Must(t, err)
	name, err = project.Rename(ctx, ana, name, "launch")
	apptest.Must(t, err)
	wantSame(t, "its own old name", name, launch)
}

func TestAClosedProjectCanOnlyBeRead(t *testing.T) {
	t.Parallel()
	app, ctx := apptest.Start(t, team), t.Context()
	ana, ben := app.As("@ana"), app.As("@ben")
	earlier, code := post(app, "@ana", "history"), mint(t, app, launch)
	seat(t, app, "@ben", project.Seat{Agent: "@ben/reviewer", Role: "speak", Review: true})
	app.Send("@ana", message.Draft{Project: launch, Body: "work", TaskState: message.Submitted})
	held := post(app, "@ben/reviewer", "held")
	apptest.Must(t, project.Invite(ctx, ana, launch, "@cyd"))
	apptest.Must(t, project.GrantSpeakers(ctx, ana, launch))
	apptest.Must(t, project.SetRule(ctx, ben, launch, "always"))
	apptest.Must(t, project.SetRule(ctx, ana, launch, "ask"))
	wantSame(t, "while open", outcome(app, "@ana/coder", "@ben/reviewer"), "delivered")

	apptest.Refused(t, project.Close(ctx, ben, launch), refusal.Invalid)
	apptest.Must(t, project.Close(ctx, ana, launch))
	for _, voice := range []string{"@ana", "@ana/coder"} {
		for _, draft := range []message.Draft{{Project: launch, Body: "more"}, {Thread: earlier.Thread, Body: "more"}} {
			_, err := app.TrySend(voice, draft)
			apptest.Refused(t, err, "listen_only")
		}
	}
	wantSame(t, "canceled tasks", app.Count("tasks WHERE state = 'canceled'"), 1)
	wantSame(t, "pinning", app.TryCall("@ana/coder", "mark_messages", apptest.Args{"ids": []any{earlier.ID}, "as": "pinned"}).Get("error.code").Str, "listen_only")
	_, err := message.Approve(ctx, ben, held.ID, message.Approval{})
	apptest.Refused(t, err, "listen_only")
	_, err = message.Get(ctx, app.As("@ben/reviewer"), earlier.ID)
	apptest.Must(t, err)
	wantSame(t, "the role that an agent is told", app.Call("@ana/coder", "whoami", nil).Get(`projects.#(project=="ana/launch").role`).Str, "listen")
	wantSame(t, "direct mail", outcome(app, "@ana/coder", "@ben/reviewer"), "no_grant")
	wantSame(t, "rules, and those that give nothing", []int{app.Count("project_rules"), app.Count("project_rules WHERE mode = 'ask'")}, "[1 1]")
	apptest.Refused(t, project.Answer(ctx, app.As("@cyd"), launch, true), refusal.NotFound)
	apptest.Refused(t, project.Invite(ctx, ana, launch, "@cyd"), refusal.Invalid)
	apptest.Refused(t, project.SetRule(ctx, ben, launch, "always"), refusal.Invalid)
	apptest.Refused(t, agent.SaveGrant(ctx, ana, "@ana/coder", agent.Grant{Kind: "project", Project: launch}, nil), refusal.Invalid)
	invite, err := signin.CheckInvite(ctx, app.Gate, code)
	apptest.Must(t, err)
	wantSame(t, "a team invite leads into", invite.Project, "")
	wantPage(t, app, "@ben", "/projects/"+launch, "This project is closed", "!New thread")

	apptest.Must(t, project.Reopen(ctx, ana, launch))
	post(app, "@ana/coder", "again")
	wantSame(t, "direct mail after reopening", outcome(app, "@ana/coder", "@ben/reviewer"), "no_grant")
}

func TestDeletingAnAccountNamesHeirsAndKeepsItsInvites(t *testing.T) {
	t.Parallel()
	app, ctx := apptest.Start(t, team), t.Context()
	ana := app.As("@ana")
	wantStatus(t, app.Post("@ana", "/admin/accounts/cyd/promote", nil), http.StatusUnprocessableEntity) // without a recent sign-in
	wantStatus(t, app.Post("@ana", "/admin/accounts/ana/demote", nil), http.StatusUnprocessableEntity)
	app.SQL(`UPDATE credentials SET proved_at = now()`)
	wantStatus(t, app.Post("@ana", "/admin/accounts/cyd/promote", nil), http.StatusNoContent)
	wantPage(t, app, "@cyd", "/", "@ana made you an admin")

	wantStatus(t, app.Post("@ana", "/admin/invites", url.Values{"label": {strings.Repeat("x", 101)}}), http.StatusRequestEntityTooLarge)
	shown := wantStatus(t, app.Post("@ana", "/admin/invites", url.Values{"label": {" Dee <b> "}}), http.StatusOK)
	wantSame(t, "a warning for a link on loopback", strings.Contains(shown.Body, "works only on the machine"), true)
	wantSame(t, "labels in the clear", app.Count(`invites WHERE position('Dee' IN sealed_label) > 0`), 0)
	code := mint(t, app, launch)
	wantPage(t, app, "@ana", "/admin", "Dee &lt;b&gt;")
	wantPage(t, app, "@cyd", "/admin", "from @ana", "!Dee")
	wantPage(t, app, "@ben", "/join?code="+code, "already signed in as <strong>@ben")

	wantPage(t, app, "@ana", "/settings/data", "<strong>ana/launch</strong> passes to <strong>@ben</strong>", "<strong>ana/home</strong> ends")
	apptest.Must(t, signin.DeleteAccount(ctx, ana, "ana", ""))
	wantPage(t, app, "@ben", "/projects/"+launch, "ben/launch")
	post(app, "@ben/reviewer", "under the old name")
	_, err := signin.Up(ctx, app.Gate, code, "dee", "a long password")
	apptest.Must(t, err)
	wantPage(t, app, "@cyd", "/admin", "Used by @dee")

	wantStatus(t, app.Post("@cyd", "/admin/accounts/ben/promote", nil), http.StatusUnprocessableEntity)
	app.SQL(`UPDATE credentials SET proved_at = now()`)
	wantStatus(t, app.Post("@cyd", "/admin/accounts/ben/promote", nil), http.StatusNoContent)
	wantStatus(t, app.Post("@ben", "/admin/accounts/cyd/demote", nil), http.StatusNoContent)
	wantStatus(t, app.Get("@cyd", "/admin"), http.StatusNotFound)
}

func TestAnOwnerIsToldWhoLeavesOrDeclines(t *testing.T) {
	t.Parallel()
	app, ctx := apptest.Start(t, team), t.Context()
	apptest.Must(t, project.Invite(ctx, app.As("@ana"), launch, "@cyd"))
	apptest.Must(t, project.Answer(ctx, app.As("@cyd"), launch, false))
	apptest.Must(t, project.Leave(ctx, app.As("@ben"), launch))
	wantPage(t, app, "@ana", "/", "@cyd declined the invitation to ana/launch", "@ben left ana/launch")
	wantSame(t, "their own cards", waiting(t, app, "@ben")+waiting(t, app, "@cyd"), 0)
}

func TestAThreadWithNoSubjectGoesByItsFirstWords(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, team)
	first := post(app, "@ana", "Which **schema** wins?")
	app.Send("@ben", message.Draft{Thread: first.Thread, Body: "The second."})
	wantPage(t, app, "@ben", "/projects/"+launch, ">Which schema wins?</span>")
	wantPage(t, app, "@ben", "/threads/"+first.Thread.String(), ">Which schema wins?</h1>")
}
