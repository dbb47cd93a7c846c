//go:build unix

package localdb

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

func TestRecoversFromKill(t *testing.T) {
	t.Parallel()
	for name, crash := range map[string]func(*testing.T, folder, holder){
		"of parley": func(_ *testing.T, _ folder, h holder) { h.kill() },
		"of both": func(t *testing.T, f folder, h holder) {
			h.kill()
			must(t, syscall.Kill(postmaster(t, f), syscall.SIGKILL))
		},
		"of postgres, left a zombie": func(t *testing.T, f folder, h holder) {
			must(t, h.Process.Signal(syscall.SIGSTOP))
			must(t, syscall.Kill(postmaster(t, f), syscall.SIGKILL))
		},
		"of both, with the pid reused": func(t *testing.T, f folder, h holder) {
			h.kill()
			pid := postmaster(t, f)
			must(t, syscall.Kill(pid, syscall.SIGKILL))
			waitUntilAllExit(t, f)
			reusePID(t, f, pid)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFolder(t)
			must(t, open(t, f).Close())
			h := hold(t, f, false)
			before := open(t, f)
			run(t, before, "CREATE TABLE kept AS SELECT 'yes' AS v")
			must(t, before.Close())

			crash(t, f, h)

			after := open(t, f)
			wantValue(t, after, "TABLE kept", "yes")
			h.kill()
			must(t, after.Close())
			wantStoppedCleanly(t, after, f)
		})
	}
}

// reusePID makes the pid files name a live stranger, who must come to no harm.
func reusePID(t *testing.T, f folder, old int) {
	t.Helper()
	a, err := accountFor(f)
	must(t, err)
	stranger := a.command(context.Background(), "cat")
	input, err := stranger.StdinPipe()
	must(t, err)
	must(t, stranger.Start())
	t.Cleanup(func() {
		input.Close()
		must(t, stranger.Wait())
	})
	for _, path := range []string{f.pidFile(), filepath.Join(f.cluster(), socketName+".lock")} {
		text, err := os.ReadFile(path)
		must(t, err)
		reused := strings.Replace(string(text), strconv.Itoa(old), strconv.Itoa(stranger.Process.Pid), 1)
		must(t, os.WriteFile(path, []byte(reused), 0o600))
	}
}

func TestWaitsForOrphanedBackends(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	first := open(t, f)
	backend := int(connect(t, first).PgConn().PID())
	must(t, syscall.Kill(backend, syscall.SIGSTOP))
	must(t, syscall.Kill(postmaster(t, f), syscall.SIGKILL))

	waited := false
	second, err := Open(t.Context(), Options{Dir: string(f), Throwaway: true, Progress: onWrite(func(string) {
		if !waited {
			waited = syscall.Kill(backend, syscall.SIGKILL) == nil
		}
	})})
	if !waited {
		_ = syscall.Kill(backend, syscall.SIGKILL)
		t.Fatalf("Open did not wait for the old backend: %v", err)
	}
	must(t, err)
	must(t, second.Close())
	wantValue(t, first, "SELECT 'the old URL works'", "the old URL works")
}

func TestKillDuringInitdb(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	h := startHolder(t, f, true)
	for {
		_, staged := os.Stat(filepath.Join(f.staging(), "PG_VERSION"))
		_, finished := os.Stat(f.cluster())
		if staged == nil || finished == nil {
			break
		}
		must(t, pause(t.Context()))
	}
	h.kill()
	wantValue(t, open(t, f), "SELECT current_database()::text", "parley")
}

func TestCancelledOpenLeavesNothingRunning(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := Open(ctx, Options{Dir: string(f), Throwaway: true, Progress: onWrite(func(string) { cancel() })})
	wantError(t, err, context.Canceled.Error())
	waitUntilAllExit(t, f)
	open(t, f)
}

func TestServerIsOutOfReachOfCtrlC(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	open(t, f)
	group, err := syscall.Getpgid(postmaster(t, f))
	must(t, err)
	if group == syscall.Getpgrp() {
		t.Error("the server is in its starter's process group")
	}
}

func TestThrowawayDiesWithItsProcess(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("only Linux signals a child when its parent dies")
	}
	f := newFolder(t)
	hold(t, f, true).kill()
	waitUntilAllExit(t, f)
}

func TestPIDFileOfAServerStartedByHandIsKept(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	must(t, os.Mkdir(f.cluster(), 0o700))
	must(t, os.WriteFile(f.pidFile(), []byte("4321\n/data\n1700000000\n5432\n/run/postgresql\n"), 0o600))
	must(t, f.removeStalePIDFiles())
	_, err := os.Stat(f.pidFile())
	must(t, err)
}
