package signin_test

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"parley/internal/auth/signin"
	"parley/internal/core/agent"
	"parley/internal/ops/operator"
	"parley/internal/refusal"
	"parley/internal/server"
	"parley/internal/testkit/apptest"
	"parley/internal/testkit/pgtest"
	"parley/internal/transport/web"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

const (
	onePerson    = `{"people": [{"handle": "ana", "admin": true}]}`
	goodPassword = "several unrelated words"
)

func TestAnInviteMakesOneAccount(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, onePerson)
	ctx := t.Context()
	mint := func() string {
		code, err := operator.Invite(ctx, app.Store.Jobs)
		apptest.Must(t, err)
		return code
	}
	refused := func(code, handle, password string) {
		t.Helper()
		_, err := signin.Up(ctx, app.Gate, code, handle, password)
		apptest.Refused(t, err, refusal.Invalid)
	}
	code := mint()
	for _, handle := range []string{"", "ANA", "a b", "a_b", "bén", "a\x00", strings.Repeat("b", 33), "admin", "Par1ey", "supp0rt", "anthropic"} {
		refused(code, handle, goodPassword)
	}
	refused(code, "ben", "short")
	refused("invite_unknown", "ben", goodPassword)

	results := make(chan error)
	for _, handle := range []string{" @Ben-2 ", strings.Repeat("b", 32)} {
		go func() {
			_, err := signin.Up(ctx, app.Gate, " "+strings.ToUpper(code)+"\n", handle, goodPassword)
			results <- err
		}()
	}
	if one, other := <-results, <-results; (one == nil) == (other == nil) || app.Count("accounts WHERE NOT is_admin") != 1 {
		t.Fatalf("two uses at once gave %v and %v", one, other)
	}
	for _, lapse := range []string{"expires_at", "revoked_at"} {
		code = mint()
		app.SQL(`UPDATE invites SET ` + lapse + ` = now() WHERE id = (SELECT max(id) FROM invites)`)
		refused(code, "cyd", goodPassword)
	}

	if address, err := agent.Create(ctx, app.As("@ana"), "Claude", agent.DefaultPolicy); address != "@ana/claude" {
		t.Fatalf("an agent's handle is free, yet got %q (%v)", address, err)
	}
}

func TestOnlyTheFirstOperatorInviteToBeUsedMakesAnAdmin(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, "")
	codes := map[string]string{}
	for _, handle := range []string{"ana", "ben"} {
		var err error
		codes[handle], err = operator.Invite(t.Context(), app.Store.Jobs)
		apptest.Must(t, err)
	}
	earlier, err := operator.StartInvite(t.Context(), app.Store.Jobs)
	apptest.Must(t, err)
	latest, err := operator.StartInvite(t.Context(), app.Store.Jobs)
	apptest.Must(t, err)
	_, err = signin.CheckInvite(t.Context(), app.Gate, earlier)
	apptest.Refused(t, err, refusal.Invalid)

	for _, handle := range []string{"ana", "ben"} {
		if _, err = signin.CheckInvite(t.Context(), app.Gate, latest); (err == nil) != (handle == "ana") {
			t.Errorf("before %s signs up, the link from the start gives %v", handle, err)
		}
		invite, err := signin.CheckInvite(t.Context(), app.Gate, codes[handle])
		apptest.Must(t, err)
		_, err = signin.Up(t.Context(), app.Gate, codes[handle], handle, goodPassword)
		apptest.Must(t, err)
		if isAdmin := app.Count("accounts WHERE is_admin AND handle = $1", handle) == 1; isAdmin != (handle == "ana") || invite.MakesAdmin != isAdmin {
			t.Errorf("%s: admin is %v, and the invite said %v", handle, isAdmin, invite.MakesAdmin)
		}
	}
}

func TestSignInAttemptsAreLimited(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, onePerson)
	try := func(handle, password, client string) error {
		_, err := signin.WithPassword(t.Context(), app.Gate, handle, password, client)
		return err
	}
	count := func(times int, handle, client func(int) string) {
		for i := range times {
			apptest.Must(t, app.DB.Anonymous().Call(t.Context(), nil, "begin_sign_in($1, $2)", handle(i), client(i)))
		}
	}
	fixed := func(name string) func(int) string { return func(int) string { return name } }
	varied := func(i int) string { return fmt.Sprint("v", i) }
	password := app.Passwords["@ana"]

	wrong, unknown := try("ana", "not the password", "home"), try("nobody", password, "home")
	if !refusal.Is(wrong, refusal.Invalid) || wrong.Error() != unknown.Error() {
		t.Fatalf("a wrong password gave %v, and an unknown handle %v", wrong, unknown)
	}
	count(9, fixed("ana"), fixed("home"))
	apptest.Refused(t, try(" @ANA", password, "home"), refusal.RateLimited)
	apptest.Must(t, try("ana", password, "work")) // a guesser elsewhere locks nobody out

	count(100, varied, fixed("sprayer"))
	apptest.Refused(t, try("ana", password, "sprayer"), refusal.RateLimited)
	count(100, fixed("ana"), varied)
	apptest.Refused(t, try("ana", password, "work"), refusal.RateLimited)
	app.SQL(`UPDATE attempts SET at = at - interval '1 hour'`)
	apptest.Must(t, try("ana", password, "home"))

	app.SQL(`UPDATE accounts SET suspended_at = now()`)
	apptest.Refused(t, try("ana", password, "home"), refusal.Invalid)
}

func TestTheSessionCookie(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, onePerson, func(s *server.Settings) { s.URL = "https://parley.example" })
	post := func(path, cookie, token string) apptest.Response {
		form := url.Values{"handle": {"ana"}, "password": {app.Passwords["@ana"]}}
		return app.Do(http.MethodPost, path, strings.NewReader(form.Encode()), "Content-Type", "application/x-www-form-urlencoded",
			"Cookie", app.Site.CookieName()+"="+cookie, "X-CSRF-Token", token)
	}
	for _, token := range []string{"", web.AntiForgeryToken("another")} {
		if got := post("/signin", "visitor", token); got.Status != http.StatusForbidden {
			t.Fatalf("with the anti-forgery token %q, got %d", token, got.Status)
		}
	}
	signIn := func() string {
		cookie, err := http.ParseSetCookie(post("/signin", "visitor", web.AntiForgeryToken("visitor")).Header.Get("Set-Cookie"))
		apptest.Must(t, err)
		if !cookie.HttpOnly || !cookie.Secure || cookie.SameSite != http.SameSiteLaxMode || !strings.HasPrefix(cookie.Name, "__Host-") {
			t.Fatalf("the cookie is %v", cookie)
		}
		return cookie.Value
	}
	isGood := func(cookie string) bool {
		return app.Do(http.MethodGet, "/", nil, "Cookie", app.Site.CookieName()+"="+cookie).Status == http.StatusOK
	}
	one, other := signIn(), signIn()
	if post("/signout", one, web.AntiForgeryToken(one)); isGood(one) || !isGood(other) {
		t.Fatal("signing out did not end that one session")
	}
	if app.SQL(`UPDATE credentials SET expires_at = now()`); isGood(other) {
		t.Fatal("an expired session still works")
	}
}

func TestGuessesAtAnOldPasswordDoNotLockTheNewOneOut(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, onePerson)
	ctx := t.Context()
	codes, err := signin.NewRecoveryCodes(ctx, proven(app, "@ana").Me)
	apptest.Must(t, err)
	for i := range 100 {
		apptest.Must(t, app.DB.Anonymous().Call(ctx, nil, "begin_sign_in($1, $2)", "ana", fmt.Sprint("network ", i/10)))
	}
	_, err = signin.WithPassword(ctx, app.Gate, "ana", app.Passwords["@ana"], "network 0")
	apptest.Refused(t, err, refusal.RateLimited)

	_, err = signin.Reset(ctx, app.Gate, codes[0], goodPassword, "phone")
	apptest.Must(t, err)
	_, err = signin.WithPassword(ctx, app.Gate, "ana", goodPassword, "network 0")
	apptest.Must(t, err)
}
