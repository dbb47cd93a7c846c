package e2e_test

import (
	"testing"

	"parley/internal/testkit/apptest"
)

func TestSignInAndOut(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair)
	ana := signedIn(t, app, "@ana")
	ana.See("Needs you")
	app.UntilWaiting("@ana")
	ana.Click("Sign out")
	ana.See("New here?")
	ana.Shots("signin")
	ana.Go("/")
	if got := ana.URL(); got != "/signin" {
		t.Fatalf("after signing out, the first page is %s", got)
	}
}
