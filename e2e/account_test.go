package e2e_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/oauth2-proxy/mockoidc"

	"parley/e2e/browser"
	"parley/internal/auth/signin"
	"parley/internal/core/message"
	"parley/internal/ops/operator"
	"parley/internal/server"
	"parley/internal/testkit/apptest"
)

func TestSingleSignOnWorksAtLocalhost(t *testing.T) {
	t.Parallel()
	provider, err := mockoidc.Run()
	apptest.Must(t, err)
	t.Cleanup(func() { _ = provider.Shutdown() })
	app := apptest.Start(t, "", func(s *server.Settings) {
		s.SignIn = signin.Settings{OIDCIssuer: provider.Issuer(), OIDCClientID: provider.ClientID, OIDCClientSecret: provider.ClientSecret, OIDCName: "Acme ID"}
	})
	invite, err := operator.Invite(t.Context(), app.Store.Jobs)
	apptest.Must(t, err)
	dee := browser.New(t, strings.Replace(app.Address, "127.0.0.1", "localhost", 1))
	dee.ExpectOrigin(provider.Addr())
	dee.ExpectOrigin(app.Address)
	dee.Go("/join?code=" + invite)
	dee.Fill("Handle", "dee")
	dee.Click("Use Acme ID instead of a password")
	if dee.Text("h1"); dee.URL() != "/join/recovery-codes" {
		t.Fatalf("at %s: %s", dee.URL(), dee.Text("main"))
	}
}

func TestAnAccountsPagesSayOnlyWhatHappened(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair)
	thread := app.Send("@ana", message.Draft{To: []string{"@ben"}, Body: "Goodbye"}).Thread
	ben := signedIn(t, app, "@ben")
	ben.ExpectStatus(http.StatusTooManyRequests)
	ben.ExpectStatus(http.StatusUnprocessableEntity)
	lacks := func(text string) {
		t.Helper()
		if strings.Contains(ben.Text("main"), text) {
			t.Errorf("%s still says %q", ben.URL(), text)
		}
	}

	app.SQL(`SELECT attempt('sign-in changes ' || id, 30, '1 hour', 30) FROM credentials`)
	ben.Go("/join/recovery-codes")
	ben.See("The limit is 30 changes")
	lacks("I have saved them")
	ben.Shots("recovery-codes-refused")
	app.SQL(`DELETE FROM attempts`)

	ben.Go("/settings")
	ben.Fill("New password", "several unrelated words")
	ben.Click("Save password")
	ben.See("Your password is saved")
	ben.Fill("New password", "short")
	ben.Click("Save password")
	ben.See("A password needs at least 10 characters")
	lacks("Your password is saved")

	ben.Go("/settings/data")
	app.UntilWaiting("@ben")
	ben.Fill("Type ben to confirm", "ben")
	ben.Click("Delete my account")
	ben.NotSee("Delete my account")
	if title := ben.Text("h1"); title != "Your account is deleted" {
		t.Errorf("after deleting, the page is %q", title)
	}
	ben.Shots("account-deleted")

	ben.Click("Go to sign in")
	ben.Fill("Handle", "ana")
	ben.Shots("signin-about")
	ben.Fill("Password", app.Passwords["@ana"])
	ben.Click("Sign in")
	ben.Go("/threads/" + thread.String())
	ben.Press("r")
	ben.Press("Still there?")
	ben.Press("Control+Enter")
	ben.See("@ben has deleted their account.")
	lacks("contact request")
	ben.Shots("writing-to-deleted")
	ben.Go("/people/ben")
	ben.Shots("person-deleted")
}
