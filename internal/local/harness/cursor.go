package harness

import "path/filepath"

func cursor() Harness {
	return Harness{
		Name: "cursor", Title: "Cursor", aliases: []string{"cursor-agent"}, marker: "CURSOR_AGENT",
		Start: "Open this folder in Cursor, and turn the server on in its MCP settings.", signIn: "Sign in to {name} from the MCP settings.",
		entry: entry{files: []string{".cursor/mcp.json"}, servers: "mcpServers", headers: "headers", localKind: "stdio", comments: true,
			finish: func(p *planner, settings object) { passToken(p, settings, "${env:", "}") }},
		hooks: cursorHooks, wake: wakeCursor,
	}
}

func cursorHooks(p *planner) error {
	if err := p.editJSON(filepath.Join(p.Folder, ".cursor", "cli.json"), p.cursorPermissions); err != nil {
		return err
	}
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

func (p *planner) cursorPermissions(d *document) {
	p.allowIn(d, "Mcp(%s:%s)", "permissions", "allow")
	// The two lists go together.
	switch deny := d.find("permissions", "deny"); {
	case d.original == d.String():
	case !p.removing && deny == nil:
		d.set([]string{"permissions", "deny"}, []any{})
	case p.removing && deny != nil && isEmpty(deny) && d.get("permissions", "allow") == nil:
		d.remove("permissions", "deny")
	}
	if !p.removing && len(p.Tools) > 0 {
		p.note("The allowed tools are for Cursor's command line. Its editor keeps one list for all folders, in its own settings.")
	}
}

func wakeCursor(w *waker) (int, error) {
	// A person who pressed Stop wants no further turn.
	if w.input.Status != "completed" {
		return 0, nil
	}
	return w.answer(func(notice string) object { return object{"followup_message": notice} })
}
