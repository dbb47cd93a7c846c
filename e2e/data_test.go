package e2e_test

import (
	"testing"

	"parley/internal/core/message"
	"parley/internal/testkit/apptest"
)

func TestEmptyingTheTrashAndDeleting(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair)
	sent := app.Send("@ben", message.Draft{To: []string{"@ana"}, Subject: "Old news", Body: "Hello"})
	apptest.Must(t, message.Shelve(t.Context(), app.As("@ana"), sent.Thread, "trash"))
	tab := signedIn(t, app, "@ana")

	tab.Go("/threads?folder=trash")
	tab.See("Old news")
	tab.Shots("trash")
	tab.Click("Empty trash")
	tab.See("The trash is empty")

	tab.Go("/agents/coder#deletion")
	tab.Fill("Type coder to confirm", "coder")
	tab.Click("Delete agent")
	tab.See("No agents yet")

	app.SQL(`UPDATE credentials SET proved_at = now()`)
	tab.Go("/settings/data")
	tab.Shots("data")
	tab.Fill("The admin after you", "@ben")
	tab.Fill("Type ana to confirm", "ana")
	tab.Click("Delete my account")
	tab.See("Your account is deleted")
	if app.Count(`accounts WHERE deleted_at IS NOT NULL`) != 1 {
		t.Error("the account was not deleted")
	}
}
