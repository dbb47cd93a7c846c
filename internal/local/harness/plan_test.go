package harness

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"parley/internal/refusal"
)

func TestConnectTwiceRenameAndUndo(t *testing.T) {
	t.Parallel()
	for _, h := range All() {
		for variant := range 8 {
			setup := newSetup(t)
			setup.Windows, setup.Remote = variant&1 != 0, variant&2 != 0
			if variant&4 != 0 {
				setup.Name, setup.Agent, setup.Unattended = "work", "@ana/coder", true
			}
			before := snapshot(setup.Home)
			wantIn(t, must(h.Connect(setup)).String(), "Create "+setup.Folder, server, `"api"`, "/opt/parley")
			if diff := cmp.Diff(before, snapshot(setup.Home)); diff != "" {
				t.Errorf("%s: planning wrote:\n%s", h.Name, diff)
			}
			apply(t, h.Connect, setup)

			renamed := setup
			renamed.Session, renamed.Program = "-Ana's 会议", "/new/parley"
			apply(t, h.Connect, renamed)
			for path, content := range snapshot(setup.Home) {
				if strings.Contains(content, "/opt/parley") {
					t.Errorf("the old hook is still in %s", path)
				}
			}
			renamed.Session = ""
			if again := must(h.Connect(renamed)); len(again.Changes) > 0 || again.Session != "-ana's 会议" {
				t.Errorf("%s: a second run as %q would do:\n%s", h.Name, again.Session, again)
			}
			if got := sessionIn(filepath.Join(setup.Folder, "src", "db")); got != "-ana's 会议" {
				t.Errorf("%s: commands in a subfolder are session %q", h.Name, got)
			}

			setup.URL = ""
			apply(t, h.Disconnect, setup)
			if diff := cmp.Diff(before, snapshot(setup.Home)); diff != "" {
				t.Errorf("%s: undoing left:\n%s", h.Name, diff)
			}
		}
	}
}

func TestCommandsUseTheirOwnHarnessesSession(t *testing.T) {
	for _, h := range All() {
		if h.marker != "" {
			t.Setenv(h.marker, "")
		}
	}
	setup := newSetup(t)
	apply(t, claude().Connect, setup)
	setup.Session = "review"
	apply(t, codex().Connect, setup)
	t.Setenv("CODEX_THREAD_ID", "1")
	if got := sessionIn(setup.Folder); got != "review" {
		t.Errorf("under Codex: %q", got)
	}
}

func TestBrokenFilesAreRefused(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		harness             Harness
		file, content, want string
	}{
		{gemini(), ".gemini/settings.json", "{\n  \"a\": 1\n  \"b\": 2\n}", "line 3"},
		{gemini(), ".gemini/settings.json", "[]", "not a JSON object"},
		{gemini(), ".gemini/settings.json", `{"mcpServers": []}`, `"mcpServers" is not an object`},
		{claude(), ".claude/settings.local.json", `{"hooks": {"Stop": {}}}`, `"hooks.Stop" is not a list`},
		{cursor(), ".cursor/mcp.json", "\xff\xfe{\x00}\x00", "UTF-8"},
		{codex(), ".codex/config.toml", "a = 1\nb = \n", "line 2"},
		{codex(), ".codex/config.toml", "mcp_servers = { a = { url = 'x' } }\n", "[mcp_servers.NAME]"},
		{opencode(), ".opencode/plugins/parley.js", "export const Mine = 1", "did not write"},
	} {
		setup := newSetup(t)
		path := write(t, setup.Folder, c.file, c.content)
		_, err := c.harness.Connect(setup)
		if !refusal.Is(err, refusal.Invalid) {
			t.Fatalf("%q: got %v", c.content, err)
		}
		wantIn(t, err.Error(), path, c.want)
	}
}

func TestLinksAndModesAreKept(t *testing.T) {
	t.Parallel()
	setup := newSetup(t)
	target := write(t, setup.Home, "dotfiles/mcp.json", "{}\n")
	check(t, os.Chmod(target, 0o640))
	check(t, os.Mkdir(filepath.Join(setup.Folder, ".cursor"), 0o755))
	check(t, os.Symlink(target, filepath.Join(setup.Folder, ".cursor/mcp.json")))
	check(t, os.Symlink("../../dotfiles/missing.json", filepath.Join(setup.Folder, ".cursor/hooks.json")))
	apply(t, cursor().Connect, setup)
	wantIn(t, read(target), `"parley"`)
	wantIn(t, read(setup.Home, "dotfiles/missing.json"), "hook cursor --session api", `"version": 1`)
	apply(t, cursor().Disconnect, setup)
	if mode := must(os.Stat(target)).Mode(); mode != 0o640 || read(setup.Folder, ".cursor/mcp.json") != "{}\n" {
		t.Errorf("mode %v, content %q", mode, read(target))
	}
}

func TestApplyIsAllOrNothing(t *testing.T) {
	t.Parallel()
	setup := newSetup(t)
	stale := must(cursor().Connect(setup))
	hooks := write(t, setup.Folder, ".cursor/hooks.json", `{"version": 1}`)
	before := snapshot(setup.Home)
	if err := stale.Apply(); !refusal.Is(err, refusal.Invalid) {
		t.Errorf("a stale plan: %v", err)
	}
	failing := must(cursor().Connect(setup))
	// The first change puts a file where the last one needs a folder.
	failing.Changes = append(failing.Changes, Change{Path: filepath.Join(failing.Changes[0].Path, "x"), Create: true})
	if err := failing.Apply(); err == nil {
		t.Errorf("an impossible plan was applied: %s", read(hooks))
	}
	if diff := cmp.Diff(before, snapshot(setup.Home)); diff != "" {
		t.Error(diff)
	}
}

func TestWorktreesAreSeparateSessionsAndStayClean(t *testing.T) {
	t.Parallel()
	main := newSetup(t)
	linked := main
	linked.Folder = filepath.Join(main.Home, "docs")
	git(t, main.Folder, "init")
	git(t, main.Folder, "commit", "--allow-empty", "-m", "Start")
	git(t, main.Folder, "worktree", "add", linked.Folder)
	private := write(t, main.Home, ".claude.json", `{"projects":{"`+main.Folder+`":{"mcpServers":{"parley":{},"other":{}}}}}`)
	for _, h := range []Harness{claude(), codex()} {
		apply(t, h.Connect, linked)
		apply(t, h.Connect, main)
	}
	wantIn(t, read(private), `{"mcpServers":{"other":{}}}`)
	wantIn(t, read(main.Folder, ".codex/hooks.json"), "--session api ", "--session docs ")
	apply(t, claude().Disconnect, main)
	apply(t, codex().Disconnect, main)
	if hooks := read(main.Folder, ".codex/hooks.json"); strings.Contains(hooks, "--session api ") || !strings.Contains(hooks, "--session docs ") {
		t.Errorf("undoing one worktree left:\n%s", hooks)
	}
	if status := git(t, main.Folder, "status", "--short") + git(t, linked.Folder, "status", "--short"); status != "" {
		t.Errorf("git sees:\n%s", status)
	}
}

func TestTrackedFilesAreNamedAndKept(t *testing.T) {
	t.Parallel()
	setup := newSetup(t)
	git(t, setup.Folder, "init")
	path := write(t, setup.Folder, ".mcp.json", "{}\n")
	git(t, setup.Folder, "add", ".")
	before := snapshot(setup.Home)
	wantIn(t, apply(t, claude().Connect, setup).String(), "Note: Git tracks "+path)
	apply(t, claude().Disconnect, setup)
	if diff := cmp.Diff(before, snapshot(setup.Home)); diff != "" {
		t.Error(diff)
	}
}
