package pgtest

import (
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

// PgBouncer starts a real PgBouncer in front of the shared cluster, with settings such as
// "pool_mode = session", and returns the URL of one database through it.
func PgBouncer(t testing.TB, database, settings string) string {
	t.Helper()
	program, err := exec.LookPath("pgbouncer")
	if err != nil {
		program, err = exec.LookPath("/usr/sbin/pgbouncer")
	}
	if err != nil && os.Getenv("CI") == "true" {
		t.Fatal("this test needs pgbouncer")
	} else if err != nil {
		t.Skip("this test needs pgbouncer")
	}
	// It will not run as root, and the user that it becomes cannot reach the cluster's socket.
	host, port, _ := net.SplitHostPort(Proxy(t))
	dir := Dir(t)
	if os.Geteuid() == 0 {
		settings += "\nuser = nobody"
	}
	file := filepath.Join(dir, "pgbouncer.ini")
	config := fmt.Sprintf("[databases]\n%s = host=%s port=%s user=postgres\n[pgbouncer]\nauth_type = any\nunix_socket_dir = %s\n%s\n",
		database, host, port, dir, settings)
	if err := os.WriteFile(file, []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := os.Chmod(dir, 0o733); err != nil { //nolint:gosec // for the socket of that user
		t.Fatal(err)
	}
	command := exec.Command(program, "--quiet", file)
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = command.Process.Kill(), command.Wait() })
	for deadline := time.Now().Add(time.Minute); ; <-time.After(5 * time.Millisecond) {
		conn, err := net.Dial("unix", filepath.Join(dir, ".s.PGSQL.6432"))
		if err == nil {
			_ = conn.Close()
			return "postgres://postgres@/" + database + "?port=6432&host=" + url.QueryEscape(dir)
		} else if time.Now().After(deadline) {
			t.Fatalf("PgBouncer did not start: %v", err)
		}
	}
}
