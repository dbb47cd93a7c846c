package cli_test

import (
	"os"
	"testing"

	"parley/internal/core/message"
	"parley/internal/owner/admin"
	"parley/internal/testkit/apptest"
)

func TestCommandsNameASuspensionAndWaitersOutlastIt(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair)
	api := tokenShell(t, app, "@ben/reviewer#api")
	listener := api.start("", "listen", "--", "echo", "woken")
	app.UntilWaiting("@ben/reviewer")
	apptest.Must(t, admin.SetSuspended(t.Context(), app.As("@ana"), "@ben", true))

	const reason = "account is suspended"
	listener.prints(reason)
	api.fails(1, reason, "Hello", "send", "--to", "@ben")
	api.fails(1, reason, "", "inbox")
	api.fails(1, reason, "", "doctor")
	api.fails(3, reason, "", "wait")

	apptest.Must(t, admin.SetSuspended(t.Context(), app.As("@ana"), "@ben", false))
	app.Send("@ben", message.Draft{To: []string{"@ben/reviewer"}, Body: "Back"})
	listener.prints("woken")
	apptest.Must(t, listener.Process.Signal(os.Interrupt))
	listener.ends(0)
}
