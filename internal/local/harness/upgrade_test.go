package harness

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// firstRelease fills the folder with what the first release wrote for all six harnesses. Never rewrite that file.
func firstRelease(t *testing.T) Setup {
	setup := newSetup(t)
	var files map[string]string
	check(t, json.Unmarshal([]byte(read("testdata", "first_release.json")), &files))
	for name, content := range files {
		write(t, setup.Folder, name, content)
	}
	return setup
}

func TestTheFirstReleasesEntriesStillWork(t *testing.T) {
	setup := firstRelease(t)
	insideClaude(t, setup)
	for _, h := range All() {
		c, found := h.Connection("", setup.Folder)
		if !found || !c.Remote || c.Session != "api" || c.URL != server {
			t.Fatalf("%s: %+v", h.Name, c)
		}
		if plan := must(c.Check(setup)); len(plan.Changes) > 0 {
			t.Errorf("%s is taken for broken:\n%s", h.Name, plan)
		}
	}
	wantIn(t, runHook(t.Context(), claude(), setup, inputFor(setup), twoMessages).stderr, "this session: 2")
}

func TestConnectingAgainUpgradesThem(t *testing.T) {
	t.Parallel()
	setup := firstRelease(t)
	setup.Agent = "@ana/coder"
	for _, h := range All() {
		apply(t, h.Connect, setup)
		if c, _ := h.Connection("", setup.Folder); c.Remote || c.Session != "api" || c.Agent != setup.Agent {
			t.Errorf("%s: %+v", h.Name, c)
		}
	}
	for path, content := range snapshot(setup.Folder) {
		if strings.Contains(content, server+"/mcp") || strings.Contains(content, "--url "+server+`"`) {
			t.Errorf("the old entry or hook is still in %s:\n%s", path, content)
		}
	}
	for _, h := range All() {
		apply(t, h.Disconnect, setup)
	}
	if left := snapshot(setup.Folder); len(left) != 1 {
		t.Errorf("undoing left %v", left)
	}
}

func TestOnlyUnattendedAllowsSending(t *testing.T) {
	t.Parallel()
	for name, allowed := range map[string]string{
		"claude": `"mcp__parley__TOOL"`, "codex": `tools.TOOL.approval_mode = "approve"`, "gemini": `"mcp_parley_TOOL"`,
		"opencode": `"parley_TOOL": "allow"`, "cursor": `"Mcp(parley:TOOL)"`,
	} {
		h, setup := must(Find(name)), newSetup(t)
		wantIn(t, must(h.Connect(setup)).String(), strings.Replace(allowed, "TOOL", "check_inbox", 1), "--unattended")
		for _, setup.Unattended = range []bool{false, true, false} {
			apply(t, h.Connect, setup)
			all := ""
			for _, content := range snapshot(setup.Folder) {
				all += content
			}
			wantIn(t, all, strings.Replace(allowed, "TOOL", "check_inbox", 1))
			if strings.Contains(all, strings.Replace(allowed, "TOOL", "post_message", 1)) != setup.Unattended {
				t.Errorf("%s, unattended %v:\n%s", name, setup.Unattended, all)
			}
		}
	}
}

func TestASecondServerLeavesTheFirstAlone(t *testing.T) {
	t.Parallel()
	for _, h := range All() {
		first := newSetup(t)
		second := first
		second.Name, second.URL = " Work", "https://work.example"
		apply(t, h.Connect, first)
		alone := snapshot(first.Home)
		apply(t, h.Connect, second)
		both := h.Connections(first.Folder)
		if len(both) != 2 || both[0].URL != server || both[1].Name != "work" || len(must(h.Connect(first)).Changes) > 0 {
			t.Errorf("%s: %+v", h.Name, both)
		}
		apply(t, h.Disconnect, second)
		if diff := cmp.Diff(alone, snapshot(first.Home)); diff != "" {
			t.Errorf("%s:\n%s", h.Name, diff)
		}
		second.Name = "my_server"
		if _, err := h.Connect(second); err == nil {
			t.Errorf("%s took a name that Gemini CLI would split", h.Name)
		}
	}
}

func TestGeminiMaySignInOnAPrivateNetwork(t *testing.T) {
	t.Parallel()
	setup := newSetup(t)
	setup.Remote = true
	if plan := must(gemini().Connect(setup)).String(); strings.Contains(plan, "allowPrivateNetwork") {
		t.Errorf("for a public server:\n%s", plan)
	}
	setup.PrivateNetwork = MayBePrivate(t.Context(), "https://127.0.0.1:7470")
	wantIn(t, must(gemini().Connect(setup)).String(), `"allowPrivateNetwork": true`)
}

func TestAWorktreeOrACopyBorrowsAnEntry(t *testing.T) {
	setup := newSetup(t)
	git(t, setup.Folder, "init")
	git(t, setup.Folder, "commit", "--allow-empty", "-m", "Start")
	nested, copied := filepath.Join(setup.Folder, ".claude", "worktrees", "fix"), filepath.Join(setup.Home, "copy")
	git(t, setup.Folder, "worktree", "add", nested)
	apply(t, claude().Connect, setup)
	write(t, copied, ".mcp.json", read(setup.Folder, ".mcp.json"))
	for startedIn, want := range map[string][2]string{
		setup.Folder:                       {setup.Folder, ""},
		filepath.Join(setup.Folder, "src"): {filepath.Join(setup.Folder, "src"), ""},
		filepath.Join(nested, "src"):       {filepath.Join(nested, "src"), nested},
		copied:                             {copied, copied},
		setup.Home:                         {setup.Folder, ""},
	} {
		if working, borrower := claude().Started("", setup.Folder, startedIn); [2]string{working, borrower} != want {
			t.Errorf("started in %s: it works in %s, as %q", startedIn, working, borrower)
		}
	}
	moved := setup.Folder + "-moved"
	check(t, os.Rename(setup.Folder, moved))
	if working, borrower := claude().Started("", setup.Folder, moved); working != moved || borrower != "" {
		t.Errorf("after a move it works in %s, as %q", working, borrower)
	}
}
