package harness

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const server = "https://parley.example"

func newSetup(t *testing.T) Setup {
	t.Helper()
	home := must(filepath.EvalSymlinks(t.TempDir()))
	setup := Setup{URL: server, Home: home, Folder: filepath.Join(home, "API"), Program: "/opt/parley", Tools: []Tool{{"check_inbox", false}, {"post_message", true}}}
	check(t, os.Mkdir(setup.Folder, 0o755))
	return setup
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, folder, name, content string) string {
	t.Helper()
	path := filepath.Join(folder, name)
	check(t, os.MkdirAll(filepath.Dir(path), 0o755))
	check(t, os.WriteFile(path, []byte(content), 0o644))
	return path
}

func read(path ...string) string { return string(must(os.ReadFile(filepath.Join(path...)))) }

// snapshot gives every file and folder under root.
func snapshot(root string) map[string]string {
	found := map[string]string{}
	_ = filepath.WalkDir(root, func(path string, _ fs.DirEntry, _ error) error {
		content, _ := os.ReadFile(path)
		found[path] = string(content)
		return nil
	})
	return found
}

func apply(t *testing.T, makePlan func(Setup) (Plan, error), setup Setup) Plan {
	t.Helper()
	plan, err := makePlan(setup)
	check(t, err)
	check(t, plan.Apply())
	return plan
}

func git(t *testing.T, folder string, arguments ...string) string {
	t.Helper()
	identity := []string{"-C", folder, "-c", "user.name=Test", "-c", "user.email=test@example.com"}
	output, err := exec.Command("git", append(identity, arguments...)...).CombinedOutput()
	if err != nil {
		t.Fatalf("git %v: %s", arguments, output)
	}
	return string(output)
}

func sessionIn(folder string) string {
	c, _ := Nearest(folder)
	return c.Session
}

func wantIn(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in:\n%s", part, text)
		}
	}
}

func TestNamesAsTyped(t *testing.T) {
	for typed, want := range map[string]string{
		"Claude Code": "claude", "claude-code": "claude", " CODEX\n": "codex", "gemini_cli": "gemini",
		"OpenCode": "opencode", "Cursor": "cursor", "VS Code": "vscode", "Visual Studio Code": "vscode", "": "", "emacs": "",
	} {
		if h, err := Find(typed); h.Name != want || (err != nil) != (want == "") {
			t.Errorf("%q: got %q, %v", typed, h.Name, err)
		}
	}
}

func TestServerAddressesAsTyped(t *testing.T) {
	for typed, want := range map[string]string{
		" HTTPS://Parley.example/mcp/\n": server, "https://mcp": "https://mcp", "http://[::1]:7470/": "http://[::1]:7470",
		"http://localhost:7470": "http://localhost:7470", "http://parley.example": "", "parley.example": "", "": "",
		"https://a:b@parley.example": "", server + "/$HOME": "", server + "?a=b": "",
	} {
		if got, err := ServerURL(typed); got != want || (err != nil) != (want == "") {
			t.Errorf("%q: got %q, %v", typed, got, err)
		}
	}
}

func TestCommandsToCopy(t *testing.T) {
	want := Commands{
		Connect: "parley login https://parley.example && parley connect vscode --url https://parley.example --agent @ana/coder",
		Manual:  `code --add-mcp '{"name":"parley","type":"http","url":"https://parley.example/mcp"}'`,
	}
	if got := vscode().Commands(server+"/", "@ana/coder"); got != want {
		t.Errorf("got %+v", got)
	}
	wantIn(t, codex().Commands("http://[::1]:7470", "@ana/coder").Manual, "codex mcp add parley --url 'http://[::1]:7470/mcp'")
}

func TestHookCommandsSurviveTheShell(t *testing.T) {
	p := planner{Setup: newSetup(t), harness: gemini()}
	p.Name = DefaultName
	p.Program = write(t, p.Home, "it's a \"$HOME\" `x` \\/parley", "#!/bin/sh\nprintf '%s|' \"$@\"")
	check(t, os.Chmod(p.Program, 0o755))
	p.Session = "-a'; $(echo b) $c"
	if got := string(must(exec.Command("sh", "-c", p.command()).Output())); got != "hook|gemini|--session="+p.Session+"|--url|"+server+"|" {
		t.Errorf("the program got %q", got)
	}
	if strings.Contains(p.command(), "$HOME") {
		t.Error("Gemini CLI would expand $HOME")
	}
	p.Windows, p.Program, p.Session = true, `C:\Ana's Tools\parley.exe`, "ana’s"
	wantIn(t, p.command(), `& 'C:\Ana''s Tools\parley.exe' 'hook' 'gemini' '--session' 'ana’’s' '--url'`)
}
