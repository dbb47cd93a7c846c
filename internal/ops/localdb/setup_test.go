//go:build unix

package localdb

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
)

// TestMain turns the test binary into another user of a folder when asked: it
// opens the cluster, says so, and closes it when its input ends.
func TestMain(m *testing.M) {
	dir := os.Getenv("LOCALDB_TEST_HOLD")
	if dir == "" {
		os.Exit(m.Run())
	}
	c, err := Open(context.Background(), Options{Dir: dir, Throwaway: os.Getenv("LOCALDB_TEST_THROWAWAY") == "true"})
	if err == nil {
		fmt.Println("open")
		_, _ = io.Copy(io.Discard, os.Stdin)
		err = c.Close()
	}
	if err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
}

// holder is another process, in a group of its own like a terminal's job.
type holder struct {
	*exec.Cmd
	output *bufio.Reader
}

func startHolder(t *testing.T, f folder, throwaway bool) holder {
	t.Helper()
	program, err := os.Executable()
	must(t, err)
	cmd := exec.Command(program)
	cmd.Env = append(os.Environ(), "LOCALDB_TEST_HOLD="+string(f), fmt.Sprint("LOCALDB_TEST_THROWAWAY=", throwaway))
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	_, err = cmd.StdinPipe()
	must(t, err)
	output, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	h := holder{cmd, bufio.NewReader(output)}
	t.Cleanup(h.kill)
	return h
}

func hold(t *testing.T, f folder, throwaway bool) holder {
	t.Helper()
	h := startHolder(t, f, throwaway)
	if line, err := h.output.ReadString('\n'); line != "open\n" {
		t.Fatalf("the other process said %q, %v", line, err)
	}
	return h
}

func (h holder) kill() {
	_ = h.Process.Kill()
	_ = h.Wait()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got error %v, want one that says %q", err, part)
		}
	}
}

// newFolder is private to its owner, like one from mktemp -d.
func newFolder(t *testing.T) folder {
	t.Helper()
	dir, err := os.MkdirTemp("", "parley-test-")
	must(t, err)
	t.Cleanup(func() {
		must(t, Stop(dir))
		must(t, os.RemoveAll(dir))
	})
	return folder(dir)
}

func open(t *testing.T, f folder) *Cluster {
	t.Helper()
	c, err := Open(t.Context(), Options{Dir: string(f), Throwaway: true})
	must(t, err)
	t.Cleanup(func() { must(t, c.Close()) })
	return c
}

func connect(t *testing.T, c *Cluster) *pgx.Conn {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), c.URL("postgres", "parley"))
	must(t, err)
	t.Cleanup(func() { conn.Close(context.Background()) })
	return conn
}

func run(t *testing.T, c *Cluster, sql string) {
	t.Helper()
	_, err := connect(t, c).Exec(t.Context(), sql)
	must(t, err)
}

func wantValue(t *testing.T, c *Cluster, sql, want string) {
	t.Helper()
	var got string
	must(t, connect(t, c).QueryRow(t.Context(), sql).Scan(&got))
	if got != want {
		t.Errorf("%s = %q, want %q", sql, got, want)
	}
}

func postmaster(t *testing.T, f folder) int {
	t.Helper()
	pid, _ := f.readPIDFile()
	if pid <= 1 {
		t.Fatal("no server is running")
	}
	return pid
}

func waitUntilAllExit(t *testing.T, f folder) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	running, err := waitForLock(ctx, f.running(), exclusive)
	must(t, err)
	running.release()
}

func wantStoppedCleanly(t *testing.T, c *Cluster, f folder) {
	t.Helper()
	control := exec.Command(c.Program("pg_controldata"), f.cluster())
	control.Env = []string{"LC_ALL=C"}
	out, err := control.Output()
	must(t, err)
	if !strings.Contains(string(out), " shut down\n") {
		t.Errorf("not shut down cleanly:\n%s", out)
	}
}

// onWrite is a Progress that tells a test how far Open has got.
type onWrite func(line string)

func (f onWrite) Write(p []byte) (int, error) {
	f(string(p))
	return len(p), nil
}
