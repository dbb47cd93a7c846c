//go:build unix

package faults_test

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"parley/internal/ops/localdb"
	"parley/internal/server"
	"parley/internal/testkit/apptest"
	"parley/internal/testkit/pgtest"
)

func TestThePrivateDatabaseIsBroughtBackOrServeSaysWhyNot(t *testing.T) {
	t.Parallel()
	data := pgtest.Dir(t)
	w := newWorld(t, server.Location{Data: data, Throwaway: true}, 2)
	node := w.serve()
	kill := func() {
		file, err := os.ReadFile(filepath.Join(data, "postgres", "postmaster.pid"))
		apptest.Must(t, err)
		pid, err := strconv.Atoi(strings.Fields(string(file))[0])
		apptest.Must(t, err)
		apptest.Must(t, syscall.Kill(pid, syscall.SIGKILL))
	}
	first := w.send(node, "kept")
	kill()
	node.After("starting it again")
	w.untilSent(node, "later")
	if again := w.send(node, "kept"); !first.ok() || again.Get("id").Str != first.Get("id").Str {
		t.Fatalf("before the crash: %s\nafter it: %s", first.Raw, again.Raw)
	}

	// The database takes sends before the node has seen it start, and a crash then would count as a
	// failed start. Open waits its turn behind the node.
	cluster, err := localdb.Open(t.Context(), localdb.Options{Dir: data, Throwaway: true})
	apptest.Must(t, err)
	apptest.Must(t, cluster.Close())

	apptest.Must(t, os.WriteFile(filepath.Join(data, "postgres", "postgresql.conf"), []byte("nonsense"), 0o600))
	kill()
	node.After("parley: the private PostgreSQL stopped, and cannot be started again")
	node.After("postgresql.conf")
}
