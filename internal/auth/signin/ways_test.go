package signin_test

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"parley/internal/auth/caller"
	"parley/internal/auth/signin"
	"parley/internal/refusal"
	"parley/internal/testkit/apptest"
)

const twoPeople = `{"people": [
	{"handle": "ana", "password": false, "agents": [{"handle": "coder"}]},
	{"handle": "ben", "password": false, "admin": true, "email": "ben@acme.example", "agents": [{"handle": "reviewer", "policy": "company"}]}]}`

// proven is a person's browser just after they have signed in.
func proven(app *apptest.App, person string) signin.Browser {
	me := app.As(person)
	app.SQL(`UPDATE credentials SET proved_at = now() WHERE id = $1`, me.Connection)
	return signin.Browser{Cookie: app.Cookie(person), Client: "home", Me: me}
}

var visitor = signin.Browser{Cookie: "visitor", Client: "away"}

func holderOf(t *testing.T, app *apptest.App, cookie string) *caller.Caller {
	t.Helper()
	me, err := app.Gate.Person(t.Context(), cookie)
	apptest.Must(t, err)
	return me
}

func says(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v, want a refusal that says %q", err, words)
	}
}

func TestChangesNeedRecentProof(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, onePerson)
	ctx, ana := t.Context(), proven(app, "@ana")
	app.SQL(`UPDATE credentials SET proved_at = now() - interval '10 minutes'`)
	for _, call := range []string{
		`change_password('', '')`, `remove_password('', '')`, `add_passkey('', '', '', '', '', false, 0)`, `rename_passkey(1, '')`, `remove_passkey(1, '', '')`,
		`link_identity('', '')`, `unlink_identity('', '')`, `replace_recovery_codes('{}')`, `begin_email('', '', '')`, `remove_email()`,
	} {
		says(t, ana.Me.DB.Call(ctx, nil, call), "last 10 minutes")
	}
	says(t, signin.ConfirmPassword(ctx, app.Gate, ana, "not the password"), "do not match")
	says(t, signin.RemoveEmail(ctx, ana.Me), "last 10 minutes")
	apptest.Must(t, signin.ConfirmPassword(ctx, app.Gate, ana, app.Passwords["@ana"]))
	if app.Count("credentials") != 1 {
		t.Error("confirming opened another session")
	}
	says(t, app.Site.SignIn.RemovePassword(ctx, ana.Me), "last way")
	for range 30 {
		apptest.Must(t, signin.RemoveEmail(ctx, ana.Me))
	}
	apptest.Refused(t, signin.RemoveEmail(ctx, ana.Me), refusal.RateLimited)
}

func TestAPasswordChangeEndsOtherBrowsers(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, twoPeople)
	ctx, ana, admin := t.Context(), proven(app, "@ana").Me, proven(app, "@ben").Me
	apptest.Must(t, signin.ChangePassword(ctx, ana, goodPassword, "home"))
	another := func() *caller.Caller {
		cookie, err := signin.WithPassword(ctx, app.Gate, "ana", goodPassword, "away")
		apptest.Must(t, err)
		return holderOf(t, app, cookie)
	}
	phone, tablet := another(), another()
	apptest.Refused(t, signin.EndSession(ctx, admin, phone.Connection), refusal.NotFound)
	apptest.Refused(t, signin.EndSession(ctx, ana, app.As("@ana/coder").Connection), refusal.NotFound)
	app.Post("@ana", fmt.Sprint("/settings/browsers/", phone.Connection, "/end"), nil)
	apptest.Refused(t, phone.Check(ctx), refusal.Unauthenticated)
	if sessions, err := signin.Sessions(ctx, ana); len(sessions) != 2 || !sessions[0].Current || sessions[1].ID != tablet.Connection {
		t.Fatalf("the list is %v (%v)", sessions, err)
	}

	app.Post("@ana", "/settings/password", url.Values{"password": {"something else entirely"}})
	apptest.Refused(t, tablet.Check(ctx), refusal.Unauthenticated)
	for _, stays := range []*caller.Caller{ana, admin, app.As("@ana/coder")} {
		apptest.Must(t, stays.Check(ctx))
	}
	_, err := signin.WithPassword(ctx, app.Gate, "ana", goodPassword, "away")
	says(t, err, "do not match")
}

func TestARecoveryCodeWorksOnce(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, twoPeople)
	ctx, ana := t.Context(), proven(app, "@ana").Me
	old, err := signin.NewRecoveryCodes(ctx, ana)
	apptest.Must(t, err)
	codes, err := signin.NewRecoveryCodes(ctx, ana)
	apptest.Must(t, err)
	reset := func(code, password string) error {
		_, err := signin.Reset(ctx, app.Gate, code, password, "away")
		return err
	}
	says(t, reset(old[0], goodPassword), "wrong, used")
	says(t, reset(codes[0], "short"), "at least")
	app.SQL(`UPDATE accounts SET suspended_at = now()`)
	says(t, reset(codes[0], goodPassword), "suspended")
	app.SQL(`UPDATE accounts SET suspended_at = NULL`)

	results := make(chan error)
	for range 2 {
		go func() { results <- reset(" "+strings.ToUpper(codes[0][:20])+"\r\n"+codes[0][20:], goodPassword) }()
	}
	if one, other := <-results, <-results; (one == nil) == (other == nil) {
		t.Fatalf("two uses at once gave %v and %v", one, other)
	}
	apptest.Refused(t, ana.Check(ctx), refusal.Unauthenticated)
	_, err = signin.WithPassword(ctx, app.Gate, "ana", goodPassword, "away")
	apptest.Must(t, err)
	if app.Count(`activity WHERE kind = 'password_reset' AND is_news`) != 1 {
		t.Error("no card says what the reset left in place")
	}

	app.SQL(`SELECT attempt('client away', 100, '15 minutes') FROM generate_series(1, 100)`)
	apptest.Refused(t, reset(codes[1], goodPassword), refusal.RateLimited)
	_, err = app.Site.SignIn.PasskeyRequest(ctx, visitor)
	apptest.Refused(t, err, refusal.RateLimited)
	says(t, app.Site.SignIn.RequestReset(ctx, "ben", "home"), "sends no email")
}
