package cli_test

import (
	"os"
	"path/filepath"
	"testing"

	"parley/internal/testkit/apptest"
	"parley/internal/testkit/pgtest"
)

func TestSettingsMayEndInBlanks(t *testing.T) {
	t.Parallel()
	parent := pgtest.Dir(t)
	data := filepath.Join(parent, "data")
	command := apptest.Command(t, "serve", "--log-level", "info\r")
	command.Env = append(command.Env, "PARLEY_DATA="+data+" \r", "PARLEY_KEYS=\r", "PARLEY_HOURLY_SENDS= 5\r", "PARLEY_TLS_AUTO=false\r",
		"PARLEY_LOG_FORMAT=json\r", "PARLEY_STALL_TIMEOUT=", "PARLEY_TRUSTED_PROXIES=127.0.0.1 ", "PARLEY_DRAIN_DELAY=0s\r")
	parley := apptest.ServeCommand(t, command)
	parley.After("/join?code=")
	apptest.Must(t, parley.End(os.Interrupt))
	_, err := os.Stat(filepath.Join(data, "keys"))
	apptest.Must(t, err)

	// A folder that was made under the untidy name is not passed over for an empty one.
	apptest.Must(t, os.Rename(data, data+"\r"))
	newShell(t).with("PARLEY_DATA="+data+"\r").fails(1, "rename that folder", "", "invite")
	if entries, _ := os.ReadDir(parent); len(entries) != 1 {
		t.Errorf("the folders are %v", entries)
	}
}
