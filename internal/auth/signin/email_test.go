package signin_test

import (
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"parley/internal/auth/signin"
	"parley/internal/core/message"
	"parley/internal/refusal"
	"parley/internal/server"
	"parley/internal/testkit/apptest"
	"parley/internal/testkit/mailtest"
)

type mailing struct {
	*apptest.App
	smtp *mailtest.Server
}

func startMailing(t *testing.T) mailing {
	mailbox := mailtest.Start(t)
	return mailing{apptest.Start(t, twoPeople, func(s *server.Settings) {
		s.Mail, s.SignIn.PublicMailDomains = mailbox.Settings, []string{" @Free.Example "}
	}), mailbox}
}

// nextCode passes over notices, which hold no code.
func (m mailing) nextCode() (code string) {
	for code == "" {
		code = regexp.MustCompile(`email_\w+`).FindString(m.smtp.Next().Body)
	}
	return code
}

func TestTheFormerAddressHearsOfAChange(t *testing.T) {
	t.Parallel()
	app := startMailing(t)
	ctx, ben := t.Context(), proven(app.App, "@ben").Me
	apptest.Must(t, app.Site.SignIn.BeginEmail(ctx, ben, "ben@other.example"))
	apptest.Must(t, signin.VerifyEmail(ctx, ben, app.nextCode()))
	if notice := fmt.Sprint(app.smtp.Next()); !strings.Contains(notice, "ben@acme.example") || !strings.Contains(notice, "account @ben") || strings.Contains(notice, "other.example") {
		t.Errorf("the notice is %s", notice)
	}
}

// PostgreSQL breaks a longer value's base64 into lines.
func TestALongFormerAddressHearsOfAChange(t *testing.T) {
	t.Parallel()
	app := startMailing(t)
	ctx, ben := t.Context(), proven(app.App, "@ben").Me
	for _, change := range [][2]string{{"ben@acme.example", "benjamin.with.a.long.name@research.acme.example"}, {"benjamin.with", "ben@other.example"}} {
		apptest.Must(t, app.Site.SignIn.BeginEmail(ctx, ben, change[1]))
		apptest.Must(t, signin.VerifyEmail(ctx, ben, app.nextCode()))
		if notice := fmt.Sprint(app.smtp.Next()); !strings.Contains(notice, change[0]) {
			t.Errorf("the notice is %s", notice)
		}
	}
}

func TestAVerificationLinkWorksOnceForTheAccountThatAsked(t *testing.T) {
	t.Parallel()
	app := startMailing(t)
	ctx, ana := t.Context(), proven(app.App, "@ana").Me
	ask := func(email string) string {
		apptest.Must(t, app.Site.SignIn.BeginEmail(ctx, ana, email))
		return app.nextCode()
	}
	says(t, app.Site.SignIn.BeginEmail(ctx, ana, "Ana <ana@acme.example>"), "not an email address")
	says(t, app.Site.SignIn.BeginEmail(ctx, ana, "unknown@acme.example"), "would not send")
	late := ask("ana@acme.example")
	app.SQL(`UPDATE email_links SET expires_at = now()`)
	says(t, signin.VerifyEmail(ctx, ana, late), "out of date")
	replaced, code := ask("ana@other.example"), ask(" ana@Acme.example\n")
	says(t, signin.VerifyEmail(ctx, ana, replaced), "out of date")
	says(t, signin.VerifyEmail(ctx, app.As("@ben"), code), "another account")
	_, err := signin.Reset(ctx, app.Gate, code, goodPassword, "away")
	says(t, err, "wrong, used")

	app.Do(http.MethodGet, "/settings/email/verify?code="+code, nil)
	app.Get("@ana", "/settings/email/verify?code="+code)
	apptest.Must(t, signin.VerifyEmail(ctx, ana, code))
	says(t, signin.VerifyEmail(ctx, ana, code), "used")
	if ways, err := app.Site.SignIn.Ways(ctx, ana); ways.Email != "ana@Acme.example" || ways.WorkDomain != "acme.example" {
		t.Errorf("got %+v (%v)", ways, err)
	}
	if app.Count(`accounts WHERE position('ana@' IN sealed_email) > 0`) > 0 {
		t.Error("the address is stored in the clear")
	}
	ask("ana@acme.example")
	apptest.Refused(t, app.Site.SignIn.BeginEmail(ctx, ana, "ana@acme.example"), refusal.RateLimited)
}

func TestAWorkAddressTurnsTheCompanyOnAndOff(t *testing.T) {
	t.Parallel()
	app := startMailing(t)
	ctx, ana := t.Context(), proven(app.App, "@ana").Me
	verify := func(email string) {
		app.SQL(`DELETE FROM attempts`)
		apptest.Must(t, app.Site.SignIn.BeginEmail(ctx, ana, email))
		apptest.Must(t, signin.VerifyEmail(ctx, ana, app.nextCode()))
	}
	choose := func() {
		app.Post("@ana", "/agents/coder/grants", url.Values{"kind": {"company"}})
		app.Post("@ana", "/agents/coder/policy", url.Values{"policy": {"company"}})
	}
	expect := func(when string, on bool) {
		t.Helper()
		before := len(app.Inbox("@ben/reviewer"))
		_, err := app.TrySend("@ana/coder", message.Draft{To: []string{"@ben/reviewer"}, Body: when})
		choices := app.Count(`grants`) + app.Count(`parties WHERE address = '@ana/coder' AND policy = 'company'`)
		if delivered := len(app.Inbox("@ben/reviewer")) > before; delivered != on || choices != map[bool]int{true: 2}[on] {
			t.Errorf("%s: delivered is %v (%v), and %d company choices stand", when, delivered, err, choices)
		}
	}
	for _, public := range []string{"ana@gmail.com", "ana@eu.free.example"} {
		if verify(public); app.Count(`accounts WHERE handle = 'ana' AND work_domain IS NULL`) != 1 {
			t.Errorf("%s counts as a company", public)
		}
	}
	verify("ana@acme.example")
	choose()
	expect("at the same company", true)
	verify("ana.b@acme.example")
	expect("with another address there", true)
	verify("ana@other.example")
	expect("at another company", false)
	verify("ana@acme.example")
	choose()
	apptest.Must(t, signin.RemoveEmail(ctx, ana))
	expect("with no address", false)
	verify("ana@acme.example")
	choose()
	app.Node(func(s *server.Settings) { s.SignIn.PublicMailDomains = []string{"acme.example"} })
	expect("once the operator calls it public", false)
}

func TestAResetLink(t *testing.T) {
	t.Parallel()
	app := startMailing(t)
	ctx := t.Context()
	request := func(handle string) apptest.Response {
		return app.Post("@ana", "/recover/email", url.Values{"handle": {handle}})
	}
	reset := func(code string) error {
		_, err := signin.Reset(ctx, app.Gate, code, goodPassword, "away")
		return err
	}
	var code string
	for round, want := range []int{200, 200, 200, 429} {
		first := request(" @Ben")
		for _, other := range []string{"ana", "nobody"} {
			if got := request(other); got.Status != want || first.Status != want || got.Body != first.Body {
				t.Fatalf("round %d: %s got %v, and someone with an address %v", round, other, got, first)
			}
		}
		if want == 200 {
			code = app.nextCode()
		}
	}
	if page := app.Do(http.MethodGet, "/recover?code="+code, nil); !strings.Contains(page.Body, "New password") {
		t.Errorf("the link shows %s", page.Body)
	}
	apptest.Must(t, reset(code))
	says(t, reset(code), "wrong, used")

	fresh := func() string {
		app.SQL(`DELETE FROM attempts`)
		request("ben")
		return app.nextCode()
	}
	code = fresh()
	app.SQL(`UPDATE email_links SET expires_at = now()`)
	says(t, reset(code), "out of date")
	code = fresh()
	apptest.Must(t, signin.RemoveEmail(ctx, proven(app.App, "@ben").Me))
	says(t, reset(code), "out of date")
	if notice := app.smtp.Next(); !strings.Contains(notice.Body, "no longer") {
		t.Errorf("the removed address got %v", notice)
	}
	if len(app.smtp.Received) > 0 {
		t.Errorf("one email too many: %v", app.smtp.Next())
	}
}

func TestAFailedEmailLeavesTheLastLinkGood(t *testing.T) {
	t.Parallel()
	app := startMailing(t)
	ctx, ana := t.Context(), proven(app.App, "@ana").Me
	apptest.Must(t, app.Site.SignIn.BeginEmail(ctx, ana, "ana@acme.example"))
	verifying := app.nextCode()
	apptest.Must(t, app.Site.SignIn.RequestReset(ctx, "ben", "away"))
	resetting := app.smtp.Next().Body
	if !strings.Contains(resetting, "account @ben") {
		t.Errorf("the reset email does not name the account: %s", resetting)
	}

	says(t, app.Site.SignIn.BeginEmail(ctx, ana, "unknown@acme.example"), "Check its spelling")
	app.smtp.Refusing.Store(true)
	if err := app.Site.SignIn.BeginEmail(ctx, ana, "ana@acme.example"); !refusal.Is(err, refusal.Unavailable) {
		t.Errorf("when the mail server is at fault, got %v", err)
	}
	if err := signin.VerifyEmail(ctx, ana, verifying); err != nil {
		t.Errorf("the first verification link: %v", err)
	}

	apptest.Must(t, app.Site.SignIn.RequestReset(ctx, "ben", "away"))
	apptest.Until(t, "the second reset email has failed", func() bool { return app.Count(`outbox WHERE kind = $1`, signin.ResetKind) == 0 })
	if _, err := signin.Reset(ctx, app.Gate, regexp.MustCompile(`email_\w+`).FindString(resetting), goodPassword, "away"); err != nil {
		t.Errorf("the first reset link: %v", err)
	}
}
