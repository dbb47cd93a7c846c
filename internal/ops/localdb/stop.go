//go:build unix

package localdb

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const stopTimeout = 2 * time.Minute

// stop asks for a fast shutdown and waits until every process has exited.
func (s *server) stop() error {
	ctx, cancel := context.WithTimeout(context.Background(), stopTimeout)
	defer cancel()
	asked := false
	for {
		if running, err := isLocked(s.running()); err != nil || !running {
			return err
		}
		// The pid file is only believed while a postmaster answers: a dead
		// one's id may be another program's by now.
		if !asked && s.socket.answers(ctx) {
			if pid, _ := s.readPIDFile(); pid > 1 {
				if err := syscall.Kill(pid, syscall.SIGINT); err != nil && !errors.Is(err, syscall.ESRCH) {
					return fmt.Errorf("stop PostgreSQL (process %d): %w", pid, err)
				}
				asked = true
			}
		}
		if err := pause(ctx); err != nil {
			return fmt.Errorf("PostgreSQL has not stopped after %v: see %s", stopTimeout, s.log())
		}
	}
}

func (f folder) pidFile() string { return filepath.Join(f.cluster(), "postmaster.pid") }

// readPIDFile returns zero values for whatever the file does not say.
func (f folder) readPIDFile() (pid int, socketDir string) {
	text, _ := os.ReadFile(f.pidFile())
	lines := strings.Split(string(text), "\n")
	pid, _ = strconv.Atoi(lines[0])
	if len(lines) > 4 {
		socketDir = lines[4]
	}
	return pid, socketDir
}

// removeStalePIDFiles is called with the running lock held, when no server
// that Parley started is alive. PostgreSQL would take a zombie, or a stranger
// with the old id, for a live one and refuse to start.
func (f folder) removeStalePIDFiles() error {
	if _, socketDir := f.readPIDFile(); socketDir != socketHere && socketDir != "" {
		return nil // started by hand, without the lock, so PostgreSQL must judge
	}
	return errors.Join(os.RemoveAll(f.pidFile()), os.RemoveAll(filepath.Join(f.cluster(), socketName+".lock")))
}
