package harness

import "path/filepath"

func vscode() Harness {
	return Harness{
		Name: "vscode", Title: "VS Code", aliases: []string{"code", "Visual Studio Code"},
		SignIn: `Open this folder in VS Code, run "MCP: List Servers", start parley and sign in.`,
		manual: "code --add-mcp {json}",
		entry:  entry{files: []string{".vscode/mcp.json"}, servers: "servers", headers: "headers", kind: "http", comments: true},
		hooks: func(p *planner) error {
			return p.editJSON(filepath.Join(p.Folder, ".github", "hooks", "parley.json"), func(d *document) {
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
