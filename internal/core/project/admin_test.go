package project_test

import (
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"parley/internal/auth/signin"
	"parley/internal/owner/admin"
	"parley/internal/refusal"
	"parley/internal/testkit/apptest"
	"parley/internal/transport/web"
)

func mint(t *testing.T, app *apptest.App, project string) (code string) {
	t.Helper()
	shown := wantStatus(t, app.Post("@ana", "/admin/invites", url.Values{"project": {project}}), http.StatusOK)
	return regexp.MustCompile(`/join\?code=([\w-]+)`).FindStringSubmatch(shown.Body)[1]
}

func TestInviteIsShownOnceAndCanBeRevoked(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, team)
	code := mint(t, app, "")
	if page := wantStatus(t, app.Get("@ana", "/admin"), http.StatusOK); strings.Contains(page.Body, code) || !strings.Contains(page.Body, "Revoke") {
		t.Fatal("the page must list the invite without its code")
	}
	_, err := signin.CheckInvite(t.Context(), app.Gate, code)
	apptest.Must(t, err)
	invites, err := admin.Invites(t.Context(), app.As("@ana"))
	apptest.Must(t, err)
	wantStatus(t, app.Post("@ana", fmt.Sprintf("/admin/invites/%d/revoke", invites[0].ID), nil), http.StatusNoContent)
	_, err = signin.Up(t.Context(), app.Gate, code, "dee", "a long password")
	apptest.Refused(t, err, refusal.Invalid)

	wantStatus(t, app.Post("@ana", "/admin/invites", url.Values{"project": {"ana/home"}}), http.StatusUnprocessableEntity)
	wantStatus(t, app.Post("@ana", "/admin/invites", url.Values{"project": {"ben/home"}}), http.StatusNotFound)
	wantStatus(t, app.Post("@ana", "/admin/accounts/ana/suspend", nil), http.StatusUnprocessableEntity)
	if found := app.Get("@ana", "/admin?q=+@BE").Body; !strings.Contains(found, "@ben") || strings.Contains(found, "@cyd") {
		t.Error("finding @BE must list @ben alone")
	}
}

func TestAdminPagesDoNotExistForOthers(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, team)
	walked := 0
	for _, pattern := range web.Patterns() {
		method, path, _ := strings.Cut(strings.NewReplacer("{id}", "x", "{handle}", "cyd").Replace(pattern), " ")
		if !strings.HasPrefix(path, "/admin") {
			continue
		}
		walked++
		got, want := app.Do(method, path, nil, app.BrowserHeaders("@ben")...), app.Do(method, "/made-up", nil, app.BrowserHeaders("@ben")...)
		if got.Status != http.StatusNotFound || got.Body != want.Body {
			t.Errorf("%s: status %d: %s", pattern, got.Status, got.Body)
		}
	}
	if walked == 0 {
		t.Fatal("no admin route was found")
	}
}

// Left alone, the stream would notice only at its next heartbeat, and the poll as it ends.
func TestSuspensionEndsStreamsAndLongPollsOnEveryNode(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, team)
	other := app.Node()
	stream := openStream(t, other, "@ben")
	poll := make(chan apptest.Response, 1)
	go func() {
		poll <- other.CallWith(app.Tokens["@ben/reviewer"], "check_inbox", apptest.Args{"wait_seconds": 50})
	}()
	other.UntilWaiting("@ben/reviewer")
	woken := other.Hub.Watch(app.As("@ben/reviewer").Party)
	defer woken.Close()

	wantStatus(t, app.Post("@ana", "/admin/accounts/ben/suspend", nil), http.StatusNoContent)
	apptest.Until(t, "the agent's waiters are woken", func() bool { return len(woken.C) > 0 })
	if carried := <-stream; !strings.Contains(carried, "signed-out") {
		t.Errorf("the stream carried %q", carried)
	}
	wantStatus(t, <-poll, http.StatusForbidden)
	wantStatus(t, app.Get("@ben", "/"), http.StatusSeeOther)

	wantStatus(t, app.Post("@ana", "/admin/accounts/ben/restore", nil), http.StatusNoContent)
	wantStatus(t, app.Get("@ben", "/"), http.StatusOK)
	app.Call("@ben/reviewer", "whoami", apptest.Args{})
}
