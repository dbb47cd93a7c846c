package harness

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
)

// The entry goes in .mcp.json because Claude Code shares its private "local" scope between all the
// worktrees and subfolders of a repository, which would give them all one session.
func claude() Harness {
	return Harness{
		Name: "claude", Title: "Claude Code", WakesIdle: true, marker: "CLAUDECODE",
		Start: "Start claude in this folder.", signIn: "Sign in to {name} from /mcp.",
		manual: "claude mcp add --transport http parley {url}",
		entry:  entry{files: []string{".mcp.json"}, servers: "mcpServers", headers: "headers", remoteKind: "http", localKind: "stdio"},
		hooks:  claudeHooks, wake: wakeClaude,
	}
}

func claudeHooks(p *planner) error {
	hook := object{"type": "command", "command": p.command(), "asyncRewake": true, "timeout": backgroundSeconds}
	if p.Windows {
		hook["shell"] = "powershell"
	}
	err := p.editJSON(filepath.Join(p.Folder, ".claude", "settings.local.json"), func(d *document) {
		p.setHook(d, object{"hooks": []any{hook}}, p.isHook, "SessionStart", "Stop")
		// Without this, Claude Code asks whether to use a server that a folder names.
		d.setItem([]string{"enabledMcpjsonServers"}, p.unlessRemoving(p.Name), func(item any) bool { return item == p.Name })
		p.allowIn(d, "mcp__%s__%s", "permissions", "allow")
	})
	if err != nil || p.removing {
		return err
	}
	// An entry made by `claude mcp add` would win over the folder's.
	private := filepath.Join(cmp.Or(p.ClaudeConfig, p.Home), ".claude.json")
	return p.editJSON(private, func(d *document) {
		d.drop([]string{"projects", filepath.ToSlash(cmp.Or(p.repository.mainCheckout, p.Folder)), "mcpServers"}, p.Name)
	})
}

func wakeClaude(w *waker) (int, error) {
	// Cursor and VS Code run Claude Code's hooks too, and `claude -p` runs them with nobody there.
	// All three wait for the hook to end.
	if id := os.Getenv("CLAUDE_CODE_SESSION_ID"); id == "" || id != w.input.SessionID ||
		os.Getenv("CLAUDE_CODE_SESSION_ATTENDED") != "1" || !w.settleIn(os.Getenv("CLAUDE_PROJECT_DIR")) {
		return 0, nil
	}
	// Only the terminal is known to leave the hook in the background.
	listen := w.glance
	if os.Getenv("CLAUDE_CODE_ENTRYPOINT") == "cli" {
		listen = w.await
	}
	notice, err := listen()
	if notice == "" {
		return 0, err
	}
	_, err = fmt.Fprintln(w.Stderr, notice)
	return 2, err
}
