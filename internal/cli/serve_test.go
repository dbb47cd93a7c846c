package cli_test

import (
	"os"
	"strings"
	"testing"

	"parley/internal/testkit/apptest"
	"parley/internal/testkit/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func TestFirstRunPrintsTheAdminLinkAndStopsCleanly(t *testing.T) {
	t.Parallel()
	data := pgtest.Dir(t)
	parley := apptest.Serve(t, "serve", "--data", data)
	if code := parley.After(parley.Address + "/join?code="); !strings.HasPrefix(code, "invite_") {
		t.Fatalf("the link's code is %q", code)
	}
	apptest.Must(t, parley.End(os.Interrupt))
	if _, err := os.Stat(data + "/postgres/postmaster.pid"); !os.IsNotExist(err) {
		t.Fatalf("PostgreSQL was left running: %v", err)
	}
}
