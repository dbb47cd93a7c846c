package harness

import "path/filepath"

func vscode() Harness {
	return Harness{
		Name: "vscode", Title: "VS Code", aliases: []string{"code", "Visual Studio Code"},
		Start: `Open this folder in VS Code, and start the server from "MCP: List Servers".`, signIn: "Sign in to {name} when it asks.",
		cannotAllow: `VS Code reads no allowed tools from a folder. Choose them with "Chat: Manage Tool Approval".`,
		manual:      "code --add-mcp {json}",
		entry:       entry{files: []string{".vscode/mcp.json"}, servers: "servers", headers: "headers", remoteKind: "http", localKind: "stdio", comments: true},
		hooks: func(p *planner) error {
			return p.editJSON(filepath.Join(p.Folder, ".github", "hooks", p.fileName(".json")), func(d *document) {
				p.setHook(d, object{"type": "command", "command": p.command(), "timeout": foregroundSeconds}, p.isHook, "Stop")
			})
		},
		wake: func(w *waker) (int, error) {
			return w.answer(func(notice string) object {
				return object{"hookSpecificOutput": object{"hookEventName": "Stop", "decision": "block", "reason": notice}}
			})
		},
	}
}
