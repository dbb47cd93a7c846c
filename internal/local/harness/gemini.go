package harness

import "path/filepath"

const geminiFile = ".gemini/settings.json"

func gemini() Harness {
	return Harness{
		Name: "gemini", Title: "Gemini CLI", marker: "GEMINI_CLI",
		Start: "Start gemini in this folder, and trust the folder.", signIn: "Type: /mcp auth {name}",
		manual: "gemini mcp add -s user -t http parley {url}",
		entry: entry{files: []string{geminiFile}, servers: "mcpServers", headers: "headers", remoteKind: "http", comments: true,
			finish: geminiSettings},
		hooks: geminiHooks,
		wake: func(w *waker) (int, error) {
			return w.answer(func(notice string) object { return object{"decision": "deny", "reason": notice} })
		},
	}
}

func geminiSettings(p *planner, settings object) {
	passToken(p, settings, "${", ":-}")
	// Without this, Gemini CLI refuses to sign in to a server on a private network.
	if p.Remote && p.PrivateNetwork {
		child(settings, "oauth")["allowPrivateNetwork"] = true
	}
}

func geminiHooks(p *planner) error {
	if !p.removing && len(p.Tools) > 0 && !isSameFile(p.Folder, p.Home) && lookUp(readSettings(filepath.Join(p.Home, geminiFile)), "tools", "allowed") != nil {
		p.note("In this folder, Gemini CLI will use this tools.allowed in place of the one in your home folder. Copy over what you need.")
	}
	hook := object{"name": p.Name, "type": "command", "command": p.command(), "timeout": foregroundSeconds * 1000}
	return p.editJSON(filepath.Join(p.Folder, geminiFile), func(d *document) {
		p.setHook(d, object{"hooks": []any{hook}}, p.isHook, "AfterAgent")
		p.allowIn(d, "mcp_%s_%s", "tools", "allowed")
	})
}
