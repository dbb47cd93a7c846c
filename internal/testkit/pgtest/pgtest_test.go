package pgtest_test

import (
	"errors"
	"os"
	"testing"

	"github.com/jackc/pgx/v5"

	"parley/internal/ops/localdb"
	"parley/internal/testkit/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func TestClusterIsSharedAndOutlivesATest(t *testing.T) {
	t.Parallel()
	var first *localdb.Cluster
	t.Run("first user", func(t *testing.T) { first = pgtest.Cluster(t) })
	if pgtest.Cluster(t) != first {
		t.Fatal("a second cluster was started")
	}
	conn, err := pgx.Connect(t.Context(), first.URL("postgres", "parley"))
	if err != nil {
		t.Fatal(err)
	}
	conn.Close(t.Context())
}

func TestDirStopsWhatATestLeftRunning(t *testing.T) {
	t.Parallel()
	var dir string
	var conn *pgx.Conn
	t.Run("careless test", func(t *testing.T) {
		dir = pgtest.Dir(t)
		cluster, err := localdb.Open(t.Context(), localdb.Options{Dir: dir, Throwaway: true})
		if err != nil {
			t.Fatal(err)
		}
		if conn, err = pgx.Connect(t.Context(), cluster.URL("postgres", "parley")); err != nil {
			t.Fatal(err)
		}
	})
	if conn != nil && conn.Ping(t.Context()) == nil {
		t.Error("the server is still running")
	}
	if _, err := os.Stat(dir); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("the folder is still there: %v", err)
	}
}
