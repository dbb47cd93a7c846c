package e2e_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/oauth2-proxy/mockoidc"

	"parley/e2e/browser"
	"parley/internal/auth/signin"
	"parley/internal/ops/operator"
	"parley/internal/server"
	"parley/internal/testkit/apptest"
	"parley/internal/testkit/mailtest"
)

func TestAPasskeyReplacesThePassword(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, `{"people": [{"handle": "ana"}]}`)
	byName := strings.Replace(app.Address, "127.0.0.1", "localhost", 1)
	if page := app.Get("@ana", "/settings").Body; !strings.Contains(page, `href="`+byName+`/settings"`) || strings.Contains(page, "Add a passkey") {
		t.Error("at an IP address, the page does not lead to where passkeys work")
	}
	app.Address = byName
	ana := signedIn(t, app, "@ana")
	ana.AddAuthenticator()
	ana.Click("Settings")
	ana.See("This server sends no email.")
	ana.Fill("Name of a new passkey", "Desk <b>key</b>")
	ana.Click("Add a passkey")
	ana.See("Desk <b>key</b> Never used")
	ana.Click("Add a passkey")
	ana.See("This device already has a passkey")
	ana.Click("Rename")
	ana.Fill("New name", "Laptop")
	ana.Click("Save name")
	ana.See("Laptop Never used")
	ana.Click("Remove password")
	ana.See("You have none. Setting one")

	ana.Click("Sign out")
	ana.Click("Sign in with a passkey")
	ana.See("Needs you")
	app.SQL(`UPDATE credentials SET proved_at = now() - interval '11 minutes'`)
	ana.Go("/settings")
	ana.See("Laptop Last used")
	ana.Shots("settings-unconfirmed")
	ana.Click("Confirm with a passkey")
	ana.NotSee("Confirm that it is you")
	ana.ExpectStatus(422)
	ana.ClickIn("Laptop", "Remove")
	ana.See("This is your last way to sign in.")
	ana.Click("Sign out all others")
	ana.NotSee("Sign it out")
}

func TestJoinThroughAProviderThenVerifyEmailAndRecover(t *testing.T) {
	t.Parallel()
	provider, err := mockoidc.Run()
	apptest.Must(t, err)
	t.Cleanup(func() { _ = provider.Shutdown() })
	mailbox := mailtest.Start(t)
	app := apptest.Start(t, "", func(s *server.Settings) {
		s.Mail = mailbox.Settings
		s.SignIn = signin.Settings{OIDCIssuer: provider.Issuer(), OIDCClientID: provider.ClientID, OIDCClientSecret: provider.ClientSecret, OIDCName: "Acme ID"}
	})
	invite, err := operator.Invite(t.Context(), app.Store.Jobs)
	apptest.Must(t, err)
	emailedLink := func() string { return regexp.MustCompile(`http\S+`).FindString(mailbox.Next().Body) }

	dee := browser.New(t, app.Address)
	dee.ExpectOrigin(provider.Addr())
	dee.Go("/join?code=" + invite)
	dee.Fill("Handle", "dee")
	dee.Shots("join")
	dee.Click("Use Acme ID instead of a password")
	codes := strings.Fields(dee.Text("#recovery-codes"))
	dee.Shots("recovery-codes")
	dee.Click("I have saved them")
	dee.Click("Sign out")
	dee.See("Sign in with Acme ID")
	dee.Shots("signin-provider")
	dee.Click("Sign in with Acme ID")
	dee.Click("Settings")
	dee.See("Chrome on Linux")

	dee.Fill("Email address", "dee@acme.example")
	dee.Click("Send link")
	dee.See("Open the link that was sent there.")
	dee.Go(emailedLink())
	dee.Shots("verify-email")
	dee.Click("Verify")
	dee.See("The company policy and grant cover people at acme.example.")
	dee.Shots("settings")

	dee.Click("Sign out")
	dee.Click("Reset your password")
	dee.Fill("Recovery code", codes[3])
	dee.Shots("recover")
	dee.Fill("New password", "a password at last")
	dee.Click("Reset password")
	dee.See("7 left")
	dee.Click("Unlink")
	dee.See("Not linked.")
	dee.Click("Link")
	dee.See("Linked. You can sign in with it.")

	dee.Click("Sign out")
	dee.Click("Reset your password")
	dee.See("No code?")
	dee.Fill("Handle", "dee")
	dee.Click("Email me a link")
	dee.See("a link is on its way")
	dee.Go(emailedLink())
	dee.Fill("New password", "yet another password")
	dee.Shots("reset-link")
	dee.Click("Reset password")
	dee.Click("Activity")
	dee.See("Your password was reset with an emailed link.")
}
