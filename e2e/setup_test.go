// Package e2e_test uses Parley as its users do: in Chromium, through outside clients, and as a binary.
package e2e_test

import (
	"testing"

	"parley/e2e/browser"
	"parley/internal/testkit/apptest"
	"parley/internal/testkit/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m, browser.Close) }

// signedIn opens a browser in which a person of the cast has signed in.
func signedIn(t *testing.T, app *apptest.App, person string) *browser.Tab {
	t.Helper()
	tab := browser.New(t, app.Address)
	tab.Go("/signin")
	tab.Fill("Handle", person)
	tab.Fill("Password", app.Passwords[person])
	tab.Click("Sign in")
	return tab
}
