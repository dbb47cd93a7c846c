package harness

import "path/filepath"

func cursor() Harness {
	return Harness{
		Name: "cursor", Title: "Cursor", aliases: []string{"cursor-agent"}, marker: "CURSOR_AGENT",
		SignIn: "Open this folder in Cursor, then turn on parley and sign in from its MCP settings.",
		entry:  entry{files: []string{".cursor/mcp.json"}, servers: "mcpServers", headers: "headers", comments: true},
		hooks:  cursorHooks, wake: wakeCursor,
	}
}

func cursorHooks(p *planner) error {
	// Cursor drops follow-ups past a limit. None is needed, since each message wakes a session once.
	hook := object{"command": p.command(), "timeout": foregroundSeconds, "loop_limit": nil}
	return p.editJSON(filepath.Join(p.Folder, ".cursor", "hooks.json"), func(d *document) {
		p.setHook(d, hook, p.isHook, "stop")
		if !p.removing && d.get("version") == nil {
			d.set([]string{"version"}, 1)
		}
		if p.removing && d.original != d.String() && len(members(&d.root)) == 1 {
			d.remove("version")
		}
	})
}

func wakeCursor(w *waker) (int, error) {
	// A person who pressed Stop wants no further turn.
	if w.input.Status != "completed" {
		return 0, nil
	}
	return w.answer(func(notice string) object { return object{"followup_message": notice} })
}
