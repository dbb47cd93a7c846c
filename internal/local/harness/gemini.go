package harness

import "path/filepath"

func gemini() Harness {
	return Harness{
		Name: "gemini", Title: "Gemini CLI", marker: "GEMINI_CLI",
		SignIn: "Start gemini in this folder and trust the folder, then type: /mcp auth parley",
		manual: "gemini mcp add -s user -t http parley {url}",
		entry:  entry{files: []string{".gemini/settings.json"}, servers: "mcpServers", headers: "headers", kind: "http", comments: true},
		hooks: func(p *planner) error {
			hook := object{"name": entryName, "type": "command", "command": p.command(), "timeout": foregroundSeconds * 1000}
			return p.editJSON(filepath.Join(p.Folder, ".gemini", "settings.json"), func(d *document) {
				p.setHook(d, object{"hooks": []any{hook}}, p.isHook, "AfterAgent")
			})
		},
		wake: func(w *waker) (int, error) {
			return w.answer(func(notice string) object { return object{"decision": "deny", "reason": notice} })
		},
	}
}
