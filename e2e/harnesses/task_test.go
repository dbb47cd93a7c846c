//go:build harnesses

package harnesses_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"parley/internal/core/message"
	"parley/internal/testkit/apptest"
)

const patch = "--- a/README\n+++ b/README\n@@ -1 +1 @@\n-A shop\n+A café\n"

var waysIn = []struct {
	name   string
	signIn func(*machine)
	// consents counts the times that a person answers the consent page.
	consents int
}{
	{"login", (*machine).login, 1},
	{"token", func(m *machine) { m.env = append(m.env, "PARLEY_TOKEN="+m.app.Tokens["@ana/coder"]) }, 0},
}

func (m *machine) connect(p program, folder string, flags ...string) {
	m.run(folder, append([]string{"parley", "connect", p.name, "--url", m.app.Address, "--yes"}, flags...)...)
}

// handOver runs both harnesses, and presses no key in either.
func (m *machine) handOver(p program, requester, worker string) {
	log := longLog()
	m.write(filepath.Join(requester, "fix.patch"), patch)
	m.write(filepath.Join(worker, "test.log"), string(log))
	p.prepare(m, requester, worker)

	working := m.open(worker, slices.Concat(p.interactive, []string{idlePrompt})...)
	working.shows("READY")
	m.until("the worker's hook waits", func() bool { return m.app.Hub.Watching(m.app.As("@ana/coder").Party) > 0 })
	asking := m.open(requester, slices.Concat(p.interactive, []string{askPrompt})...)
	asking.shows("ASKED")
	working.shows("FINISHED")
	asking.shows("FINISHED")

	m.hasSaved(worker, ".patch", []byte(patch))
	m.hasSaved(requester, ".log", log)
	if m.app.Count(`tasks WHERE state = 'completed'`) != 1 {
		m.t.Error("the task is not completed")
	}
	if report := m.run(worker, "parley", "doctor", "--url", m.app.Address); !strings.Contains(report, "last called Parley") {
		m.t.Errorf("doctor says:\n%s", report)
	}
}

func TestATaskGoesFromOneWorktreeToAnotherAndBack(t *testing.T) {
	for _, p := range programs {
		for _, way := range waysIn {
			if p.interactive == nil {
				continue
			}
			t.Run(p.name+"-"+way.name, func(t *testing.T) {
				m := newMachine(t)
				way.signIn(m)
				requester, worker := m.worktree("../requester"), m.worktree("../worker")
				m.connect(p, requester, "--unattended")
				m.connect(p, worker, "--unattended")
				m.handOver(p, requester, worker)
				if consents := m.app.Count(`oauth_sign_ins`); consents != way.consents {
					t.Errorf("there were %d sign-ins", consents)
				}
			})
		}
	}
}

// Claude Code makes such worktrees itself, and gives them the repository's entry.
func TestAWorktreeInsideTheRepositoryIsItsOwnSession(t *testing.T) {
	t.Run("claude", func(t *testing.T) {
		m := newMachine(t)
		m.login()
		m.connect(programs[0], m.repo, "--unattended")
		m.handOver(programs[0], m.repo, m.worktree(".claude/worktrees/worker"))
	})
}

func (m *machine) listen(p program, flags ...string) (worker string, screen terminal) {
	worker, m.headless = m.worktree("../worker"), true
	m.connect(p, worker, flags...)
	m.write(filepath.Join(worker, "test.log"), "ok\n")
	p.prepare(m, worker)
	screen = m.open(worker, slices.Concat([]string{"parley", "listen", "--url", m.app.Address, "--"}, p.headless, []string{listenPrompt})...)
	m.app.Send("@ben/reviewer", message.Draft{
		To: []string{"@ana/coder"}, TaskState: message.Submitted, Body: "Try this patch.", Uploads: []message.Upload{{Name: "fix.patch", Data: []byte(patch)}},
	})
	return worker, screen
}

func TestListenFinishesATask(t *testing.T) {
	for _, p := range programs {
		for _, way := range waysIn {
			t.Run(p.name+"-"+way.name, func(t *testing.T) {
				m := newMachine(t)
				way.signIn(m)
				worker, screen := m.listen(p, "--unattended")
				screen.shows("FINISHED")
				m.hasSaved(worker, ".patch", []byte(patch))
				inbox := m.app.Call("@ben/reviewer", "check_inbox", apptest.Args{})
				if got := inbox.Get("messages.#.untrusted.body").Raw; got != `["On it.","It passes."]` || m.app.Count(`tasks WHERE state = 'completed'`) != 1 {
					t.Errorf("the requester has %s", inbox)
				}
			})
		}
	}
}

func TestWithoutUnattendedItReadsAndDoesNotSend(t *testing.T) {
	for _, p := range programs {
		t.Run(p.name, func(t *testing.T) {
			m := newMachine(t)
			m.login()
			worker, screen := m.listen(p)
			m.until("the harness gives up", func() bool {
				return strings.Contains(screen.screen(), "REFUSED") || strings.Contains(screen.screen(), "auto-rejecting")
			})
			m.hasSaved(worker, ".patch", []byte(patch))
			if sent := m.app.Inbox("@ben/reviewer"); len(sent) > 0 || len(m.app.Inbox("@ana/coder#worker")) > 0 {
				t.Errorf("it sent %d messages, or did not mark its own mail", len(sent))
			}
		})
	}
}
