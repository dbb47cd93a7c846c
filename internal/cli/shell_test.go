package cli_test

import (
	"os/exec"
	"strings"
	"sync"
	"testing"

	"parley/internal/testkit/apptest"
)

// shell is a terminal beside an agent: one home, one working folder and one environment.
type shell struct {
	t            *testing.T
	home, folder string
	env          []string
}

func newShell(t *testing.T) shell { return shell{t: t, home: t.TempDir(), folder: t.TempDir()} }

// tokenShell has the static token of a voice such as "@ana/coder#api".
func tokenShell(t *testing.T, app *apptest.App, voice string) shell {
	agent, session, _ := strings.Cut(voice, "#")
	return newShell(t).with("PARLEY_URL="+app.Address, "PARLEY_TOKEN="+app.Tokens[agent], "PARLEY_SESSION="+session)
}

func (s shell) with(env ...string) shell {
	s.env = append(s.env[:len(s.env):len(s.env)], env...)
	return s
}

// transcript is a process's output, which a test reads while it grows.
type transcript struct {
	mu   sync.Mutex
	text strings.Builder
}

func (o *transcript) Write(data []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(data)
}

func (o *transcript) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

type job struct {
	*exec.Cmd
	t           *testing.T
	out, errors transcript
}

func (s shell) prepare(args ...string) *job {
	j := &job{Cmd: apptest.Command(s.t, args...), t: s.t}
	j.Dir, j.Env, j.Stdout, j.Stderr = s.folder, append(append(j.Env, "HOME="+s.home), s.env...), &j.out, &j.errors
	return j
}

func (s shell) start(input string, args ...string) *job {
	s.t.Helper()
	j := s.prepare(args...)
	j.Stdin = strings.NewReader(input)
	apptest.Must(s.t, j.Start())
	return j
}

// ends waits for an exit status, and returns standard output.
func (j *job) ends(status int) string {
	j.t.Helper()
	if err := j.Wait(); j.ProcessState.ExitCode() != status {
		j.t.Fatalf("parley %v: %v, want status %d\n%s%s", j.Args[1:], err, status, &j.out, &j.errors)
	}
	return j.out.String()
}

// prints waits for text on either stream.
func (j *job) prints(text string) {
	j.t.Helper()
	apptest.Until(j.t, "parley prints "+text, func() bool { return strings.Contains(j.out.String()+j.errors.String(), text) })
}

func (s shell) run(args ...string) string {
	s.t.Helper()
	return s.start("", args...).ends(0)
}

// fails runs a command that must end with this status and give this reason.
func (s shell) fails(status int, reason, input string, args ...string) {
	s.t.Helper()
	j := s.start(input, args...)
	mustHold(s.t, j.ends(status)+j.errors.String(), reason)
}

func mustHold(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("%q is missing from:\n%.2000s", part, text)
		}
	}
}
