//go:build harnesses

package harnesses_test

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"parley/internal/testkit/apptest"
)

// patience is for programs that take many seconds to start on a busy machine.
const patience = 3 * time.Minute

// machine is a developer's: one home, and a repository that has a worktree for each session.
type machine struct {
	t                 *testing.T
	app               *apptest.App
	home, repo, model string
	env               []string
	// headless is whether nobody has ever started a harness here, as in CI.
	headless bool
}

func newMachine(t *testing.T) *machine {
	// A short path, because sockets are made in it.
	home, err := os.MkdirTemp("", "home")
	apptest.Must(t, err)
	m := &machine{t: t, app: apptest.Start(t, apptest.Pair), home: home, repo: filepath.Join(home, "shop"), model: startModel(t)}
	m.env = []string{"HOME=" + home, "PATH=" + os.Getenv("PATH"), "SHELL=/bin/bash", "TERM=xterm-256color", "LANG=C.UTF-8"}
	m.write(filepath.Join(m.repo, "README"), "A shop\n")
	m.run(m.repo, "git", "init")
	m.run(m.repo, "git", "add", ".")
	m.run(m.repo, "git", "-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "-m", "Start")
	return m
}

func (m *machine) write(path, content string) {
	apptest.Must(m.t, os.MkdirAll(filepath.Dir(path), 0o700))
	apptest.Must(m.t, os.WriteFile(path, []byte(content), 0o600))
}

func (m *machine) command(folder string, line ...string) *exec.Cmd {
	command := exec.Command(line[0], line[1:]...)
	command.Dir, command.Env = folder, append(m.env[:len(m.env):len(m.env)], "PWD="+folder)
	return command
}

func (m *machine) run(folder string, line ...string) string {
	m.t.Helper()
	output, err := m.command(folder, line...).CombinedOutput()
	if err != nil {
		m.t.Fatalf("%v: %v\n%s", line, err, output)
	}
	return string(output)
}

func (m *machine) worktree(path string) string {
	path = filepath.Join(m.repo, path)
	m.run(m.repo, "git", "worktree", "add", path)
	return path
}

// login is the one time that @ana opens her browser.
func (m *machine) login() {
	login := m.command(m.repo, "parley", "login", m.app.Address, "--no-browser")
	printed, err := login.StdoutPipe()
	apptest.Must(m.t, err)
	apptest.Must(m.t, login.Start())
	lines := bufio.NewScanner(printed)
	for lines.Scan() && !authorizeLink.MatchString(lines.Text()) {
	}
	consent(m.t, m.app, authorizeLink.FindString(lines.Text()))
	_, _ = io.Copy(io.Discard, printed)
	apptest.Must(m.t, login.Wait())
}

func (m *machine) until(what string, happened func() bool) {
	m.t.Helper()
	for deadline := time.Now().Add(patience); !happened(); time.Sleep(200 * time.Millisecond) {
		if time.Now().After(deadline) {
			m.t.Fatalf("it never happened that %s", what)
		}
	}
}

// terminal is a program on a screen. A failed test shows that screen.
type terminal struct {
	*machine
	socket string
}

func (m *machine) open(folder string, line ...string) terminal {
	term := terminal{m, filepath.Join(m.home, filepath.Base(folder)+".tmux")}
	m.run(folder, append([]string{"tmux", "-S", term.socket, "set", "-g", "remain-on-exit", "on", ";", "new-session", "-d", "-x", "180", "-y", "100", "--"}, line...)...)
	m.t.Cleanup(func() {
		if m.t.Failed() {
			m.t.Logf("the screen in %s:\n%s", folder, term.screen())
		}
		m.run(folder, "tmux", "-S", term.socket, "kill-server")
	})
	return term
}

func (term terminal) screen() string {
	return strings.TrimSpace(term.run(term.home, "tmux", "-S", term.socket, "capture-pane", "-p", "-J", "-S", "-"))
}

func (term terminal) shows(text string) {
	term.t.Helper()
	term.until("the screen shows "+text, func() bool {
		screen := term.screen()
		if !strings.Contains(screen, text) && (strings.Contains(screen, "REFUSED") || strings.Contains(screen, "Pane is dead")) {
			term.t.Fatalf("the screen will not show %s", text)
		}
		return strings.Contains(screen, text)
	})
}

// hasSaved checks that a folder holds one saved attachment, and that Git does not see it.
func (m *machine) hasSaved(folder, extension string, content []byte) {
	m.t.Helper()
	files, _ := filepath.Glob(filepath.Join(folder, ".parley", "*"+extension))
	if len(files) != 1 {
		m.t.Fatalf("%s has saved %v", folder, files)
	}
	if saved, err := os.ReadFile(files[0]); err != nil || !bytes.Equal(saved, content) {
		m.t.Errorf("%s has %d bytes that are not the %d that were sent: %v", files[0], len(saved), len(content), err)
	}
	if status := m.run(folder, "git", "status", "--short", "--untracked-files=all"); strings.Contains(status, "parley") {
		m.t.Errorf("Git sees:\n%s", status)
	}
}

// longLog is far more than a model could retype.
func longLog() []byte {
	var log bytes.Buffer
	for i := 0; log.Len() < 3_400_000; i++ {
		fmt.Fprintf(&log, "=== RUN   TestOrder%d\r\n--- PASS: TestOrder%[1]d (0.01s) ✓\n", i)
	}
	return log.Bytes()
}
