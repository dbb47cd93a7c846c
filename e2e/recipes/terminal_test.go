//go:build unix

package recipes_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"parley/internal/testkit/apptest"
)

var shellBlock = regexp.MustCompile("(?ms)^ *```(?:sh|bash|shell|console)\n(.*?)^ *```")

// recipesIn returns the shell blocks of a page of the manual, in order.
func recipesIn(t *testing.T, page string) (recipes []string) {
	text, err := os.ReadFile(filepath.Join("..", "..", "docs", page))
	apptest.Must(t, err)
	for _, block := range shellBlock.FindAllStringSubmatch(string(text), -1) {
		recipes = append(recipes, block[1])
	}
	if len(recipes) == 0 {
		t.Fatalf("%s has no recipes", page)
	}
	return recipes
}

// standIns take the place of the programs that a recipe starts. A harness reads one page of its inbox.
var standIns = map[string]string{
	"xdg-open": "", "open": "",
	"claude": "parley inbox --mark-read", "codex": "parley inbox --mark-read", "opencode": "parley inbox --mark-read",
}

// terminal keeps its folder from one recipe to the next.
type terminal struct {
	t      *testing.T
	folder string
	env    []string
}

// newTerminal belongs to a new user, who has Go and keeps its caches.
func newTerminal(t *testing.T, goPath string, env ...string) terminal {
	home, bin := t.TempDir(), t.TempDir()
	for name, script := range standIns {
		apptest.Must(t, os.WriteFile(filepath.Join(bin, name), []byte("#!/bin/sh\n"+script+"\n"), 0o700))
	}
	for _, name := range []string{"GOCACHE", "GOMODCACHE", "GOFLAGS", "GOPROXY", "GOTOOLCHAIN", "CGO_ENABLED"} {
		value, err := exec.CommandContext(t.Context(), "go", "env", name).Output()
		apptest.Must(t, err)
		env = append(env, name+"="+strings.TrimSpace(string(value)))
	}
	// Another parley on this machine must not be the one that runs.
	path := strings.Join([]string{bin, filepath.Join(goPath, "bin"), os.Getenv("PATH")}, string(os.PathListSeparator))
	return terminal{t, home, append(env, "HOME="+home, "GOPATH="+goPath, "PATH="+path)}
}

// process is a recipe that has been started.
type process struct {
	*terminal
	recipe, files string
	command       *exec.Cmd
	ended         chan struct{}
}

// start runs a recipe in a shell that stops at the first command that fails. Any question is answered yes.
func (term *terminal) start(recipe string) *process {
	term.t.Helper()
	p := &process{terminal: term, recipe: recipe, files: term.t.TempDir(), ended: make(chan struct{})}
	output, err := os.Create(filepath.Join(p.files, "output"))
	apptest.Must(term.t, err)
	defer output.Close()
	p.command = exec.Command("bash", "-e", "-o", "pipefail", "-c", `trap 'pwd >"$0/folder"' EXIT`+"\n"+recipe, p.files)
	p.command.Dir, p.command.Env, p.command.Stdout, p.command.Stderr = term.folder, term.env, output, output
	if strings.Contains(recipe, "parley connect") {
		p.command.Stdin = strings.NewReader("y\n")
	}
	p.command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	apptest.Must(term.t, p.command.Start())
	go func() {
		defer close(p.ended)
		_ = p.command.Wait() // succeeds reads the status
	}()
	term.t.Cleanup(p.stop)
	return p
}

// stop is Ctrl-C.
func (p *process) stop() {
	if !p.hasEnded() {
		_ = syscall.Kill(-p.command.Process.Pid, syscall.SIGINT) // it may have just ended
		<-p.ended
	}
}

func (p *process) hasEnded() bool {
	select {
	case <-p.ended:
		return true
	default:
		return false
	}
}

func (p *process) read(file string) string {
	content, err := os.ReadFile(filepath.Join(p.files, file))
	apptest.Must(p.t, err)
	return string(content)
}

// prints waits for output that matches a pattern, and returns the pattern's last group.
func (p *process) prints(pattern string) string {
	p.t.Helper()
	var found []string
	apptest.Until(p.t, p.recipe+" prints "+pattern, func() bool {
		hasEnded := p.hasEnded()
		if found = regexp.MustCompile(pattern).FindStringSubmatch(p.read("output")); found == nil && hasEnded {
			p.t.Fatalf("%sended without printing %q:\n%s", p.recipe, pattern, p.read("output"))
		}
		return found != nil
	})
	return found[len(found)-1]
}

func (p *process) succeeds() *process {
	p.t.Helper()
	apptest.Until(p.t, p.recipe+" ends", p.hasEnded)
	if !p.command.ProcessState.Success() {
		p.t.Fatalf("%s%v:\n%s", p.recipe, p.command.ProcessState, p.read("output"))
	}
	p.folder = strings.TrimSpace(p.read("folder"))
	return p
}
