// Package pgtest gives tests a real PostgreSQL.
package pgtest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"testing"

	"parley/internal/ops/localdb"
)

// shared is the test binary's cluster.
var shared struct {
	inMain  bool
	start   sync.Once
	dir     string
	cluster *localdb.Cluster
	err     error
}

// Main is the body of TestMain in a package that calls Cluster. It runs the
// tests, calls each of after, stops the cluster, removes its folder and exits.
func Main(m *testing.M, after ...func()) {
	shared.inMain = true
	code := m.Run()
	for _, finish := range after {
		finish()
	}
	var err error
	if shared.cluster != nil {
		err = shared.cluster.Close()
	}
	if err := errors.Join(err, os.RemoveAll(shared.dir)); err != nil {
		fmt.Fprintln(os.Stderr, "pgtest:", err)
		code = 1
	}
	os.Exit(code)
}

// Cluster returns the throwaway cluster that all of a package's tests share,
// starting it on first use. Tests must not close it.
func Cluster(t testing.TB) *localdb.Cluster {
	t.Helper()
	if !shared.inMain {
		t.Fatal("pgtest.Cluster needs: func TestMain(m *testing.M) { pgtest.Main(m) }")
	}
	shared.start.Do(func() {
		if shared.dir, shared.err = tempDir(); shared.err == nil {
			shared.cluster, shared.err = localdb.Open(context.Background(), localdb.Options{Dir: shared.dir, Throwaway: true})
		}
	})
	if shared.err != nil {
		t.Fatalf("start PostgreSQL: %v", shared.err)
	}
	return shared.cluster
}

// Dir returns an empty --data folder. When the test ends, a server left
// running there is stopped and the folder is removed.
func Dir(t testing.TB) string {
	t.Helper()
	dir, err := tempDir()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := errors.Join(localdb.Stop(dir), os.RemoveAll(dir)); err != nil {
			t.Errorf("clean up %s: %v", dir, err)
		}
	})
	return dir
}

// tempDir differs from t.TempDir in having no private parent, which on macOS
// would keep out the user that PostgreSQL runs as under root.
func tempDir() (string, error) {
	return os.MkdirTemp("", "parley-test-")
}
