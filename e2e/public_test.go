package e2e_test

import (
	"testing"

	"parley/e2e/browser"
	"parley/internal/server"
	"parley/internal/testkit/apptest"
)

func TestAVisitorReadsThePublicPages(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, "", func(s *server.Settings) { s.SecurityContact = "security@example.com" })
	tab := browser.New(t, app.Address)
	tab.Go("/signin")
	for _, page := range []struct{ link, text string }{{"About", "A message needs two yeses"}, {"Security", "Stolen credentials"}, {"Privacy", "180 days"}, {"Tools", "post_message"}} {
		tab.Click(page.link)
		tab.See(page.text)
		tab.Shots("public-" + page.link)
	}
}
