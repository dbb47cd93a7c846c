//go:build unix

package localdb

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"
)

func TestNewClusterIsPrivateAndDurable(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	c, err := Open(t.Context(), Options{Dir: string(f)})
	must(t, err)
	defer c.Close()
	for setting, want := range map[string]string{
		"fsync": "on", "listen_addresses": "", "server_encoding": "UTF8", "shared_buffers": "256MB",
	} {
		wantValue(t, c, "SHOW "+setting, want)
	}
	wantValue(t, c, "SELECT datcollate FROM pg_database WHERE datname = 'parley'", "C")
	info, err := os.Stat(c.socketDir)
	must(t, err)
	if info.Mode().Perm() != 0o700 {
		t.Errorf("the socket's folder has mode %v", info.Mode())
	}

	run(t, c, `CREATE ROLE "some one" LOGIN`)
	conn, err := pgx.Connect(t.Context(), c.URL("some one", "parley"))
	must(t, err)
	conn.Close(t.Context())
}

func TestLastUserStopsTheServer(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	clusters := make([]*Cluster, 4)
	errs := make([]error, len(clusters))
	var opening sync.WaitGroup
	for i := range clusters {
		opening.Go(func() { clusters[i], errs[i] = Open(t.Context(), Options{Dir: string(f), Throwaway: true}) })
	}
	opening.Wait()
	must(t, errors.Join(errs...))
	run(t, clusters[0], "CREATE TABLE kept AS SELECT 'yes' AS v")
	for _, c := range clusters {
		wantValue(t, c, "TABLE kept", "yes")
		must(t, c.Close())
		must(t, c.Close())
	}
	wantStoppedCleanly(t, clusters[0], f)
	wantValue(t, open(t, f), "TABLE kept", "yes")
}

func TestAwkwardPaths(t *testing.T) {
	t.Parallel()
	for name, child := range map[string]string{
		"long":        strings.Repeat("long", 50),
		"comma":       "a,b",
		"punctuation": `é +'"%&=?#$x`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			parent := newFolder(t)
			must(t, os.Chmod(string(parent), 0o711))
			f := folder(filepath.Join(string(parent), child))
			c := open(t, f)
			run(t, c, "CREATE TABLE kept ()")
			dump, err := exec.Command(c.Program("pg_dump"), c.URL("postgres", "parley")).CombinedOutput()
			if err != nil || !strings.Contains(string(dump), "public.kept") {
				t.Errorf("pg_dump: %v\n%s", err, dump)
			}
			must(t, c.Close())
			wantStoppedCleanly(t, c, f)
			if _, err := os.Lstat(c.socketDir); c.socketDir != f.cluster() && err == nil {
				t.Errorf("%s was left behind", c.socketDir)
			}
		})
	}
}

func TestFolderThatIsNotOursIsLeftAlone(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	notes := filepath.Join(f.cluster(), "notes")
	must(t, os.Mkdir(f.cluster(), 0o700))
	must(t, os.WriteFile(notes, nil, 0o600))
	_, err := Open(t.Context(), Options{Dir: string(f)})
	wantError(t, err, f.cluster())
	_, err = os.Stat(notes)
	must(t, err)
}

func TestFailedStartQuotesTheLog(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	must(t, open(t, f).Close())
	must(t, os.WriteFile(filepath.Join(f.cluster(), "postgresql.auto.conf"), []byte("no_such_setting = 1\n"), 0o600))
	_, err := Open(t.Context(), Options{Dir: string(f), Throwaway: true})
	wantError(t, err, f.log(), "no_such_setting")
}

func TestLogHoldsNoValuesAndStaysShort(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	old := strings.Repeat("an old line\n", maxLogSize/10)
	must(t, os.WriteFile(f.log(), []byte(old), 0o600))
	c := open(t, f)
	run(t, c, "CREATE TABLE once (v text UNIQUE); INSERT INTO once VALUES ('hush')")
	for _, sql := range []string{
		"SELECT $1::text::uuid",
		"INSERT INTO once VALUES ($1)",
		"SELECT 'hush' FROM nowhere WHERE v = $1",
		"SELECT pg_terminate_backend(pg_backend_pid()), 'hush', $1::text",
	} {
		if _, err := connect(t, c).Exec(t.Context(), sql, "hush"); err == nil {
			t.Errorf("%s did not fail", sql)
		}
	}
	must(t, c.Close())
	log, err := os.ReadFile(f.log())
	must(t, err)
	if len(log) > 2*keptLogSize {
		t.Errorf("the log has %d bytes", len(log))
	}
	recent := strings.ReplaceAll(string(log), "an old line\n", "")
	if strings.Contains(recent, "hush") || !strings.Contains(recent, "database system is shut down") {
		t.Errorf("want the server's own events and no values, got:\n%s", recent)
	}
}

func TestDefaultDir(t *testing.T) {
	t.Setenv("XDG_DATA_HOME", "/data-home")
	want := "/data-home/parley"
	if os.Geteuid() == 0 {
		want = "/var/lib/parley"
	}
	if got, err := DefaultDir(); got != want {
		t.Errorf("got %q, %v, want %q", got, err, want)
	}
}
