package apptest

import (
	"bufio"
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"

	"parley/internal/cli"
)

const actAsParley = "APPTEST_ACT_AS_PARLEY"

// Command runs the test binary as the parley command, which spares each test package a build.
func init() {
	if os.Getenv(actAsParley) != "" {
		os.Exit(cli.Main())
	}
}

// Command prepares a real parley process with a home folder of its own. It ends with the test.
func Command(t testing.TB, args ...string) *exec.Cmd {
	t.Helper()
	self, err := os.Executable()
	Must(t, err)
	command := exec.CommandContext(t.Context(), self, args...)
	command.Env = []string{actAsParley + "=1", "PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "GORACE=atexit_sleep_ms=0"}
	// The ledger goes in the data folder, and root's default one ignores HOME.
	if slices.Contains(args, "--database-url") {
		command.Env = append(command.Env, "PARLEY_DATA="+t.TempDir())
	}
	return command
}

// Run runs a parley command that must succeed, and returns its standard output.
func Run(t testing.TB, args ...string) string {
	t.Helper()
	command := Command(t, args...)
	var stderr bytes.Buffer
	command.Stderr = &stderr
	out, err := command.Output()
	if err != nil {
		t.Fatalf("parley %s: %v\n%s", args[0], err, &stderr)
	}
	return string(out)
}

// Process is a parley server in a process of its own.
type Process struct {
	*exec.Cmd
	// Address is its public URL.
	Address string

	t      testing.TB
	mu     sync.Mutex
	output strings.Builder
	ended  chan struct{}
	err    error
}

// Serve starts a command such as "serve", on a free port unless args say otherwise, and waits for its address.
func Serve(t testing.TB, command string, args ...string) *Process {
	t.Helper()
	return ServeCommand(t, Command(t, append([]string{command}, args...)...))
}

// ServeCommand is Serve for a Command that the test has adjusted.
func ServeCommand(t testing.TB, command *exec.Cmd) *Process {
	t.Helper()
	p := &Process{Cmd: command, t: t, ended: make(chan struct{})}
	p.Env = append(p.Env, "PARLEY_LISTEN=127.0.0.1:0")
	p.Cancel = func() error { return p.Process.Signal(os.Interrupt) }
	p.WaitDelay = Patience
	lines, err := p.StdoutPipe()
	Must(t, err)
	p.Stderr = p.Stdout
	Must(t, p.Start())
	go func() {
		defer close(p.ended)
		for scanner := bufio.NewScanner(lines); scanner.Scan(); {
			p.mu.Lock()
			fmt.Fprintln(&p.output, scanner.Text())
			p.mu.Unlock()
		}
		p.err = p.Wait()
	}()
	t.Cleanup(func() { <-p.ended })
	p.Address = p.After("Parley is at ")
	return p
}

// Output is all that the process has printed, on either stream.
func (p *Process) Output() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.String()
}

// After waits for a line that contains marker, and returns the rest of that line.
func (p *Process) After(marker string) (rest string) {
	p.t.Helper()
	Until(p.t, "parley prints "+marker, func() (found bool) {
		select {
		case <-p.ended:
			if !strings.Contains(p.Output(), marker) {
				p.t.Fatalf("parley ended (%v) without printing %q:\n%s", p.err, marker, p.Output())
			}
		default:
		}
		_, rest, found = strings.Cut(p.Output(), marker)
		return found
	})
	rest, _, _ = strings.Cut(rest, "\n")
	return rest
}

// End sends a signal and waits for the process to exit.
func (p *Process) End(signal os.Signal) error {
	p.t.Helper()
	Must(p.t, p.Process.Signal(signal))
	<-p.ended
	return p.err
}
