package harness

import (
	_ "embed"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"parley/internal/input/address"
)

//go:embed opencode_plugin.mjs
var opencodePlugin string

func opencode() Harness {
	return Harness{
		Name: "opencode", Title: "opencode", WakesIdle: true, marker: "OPENCODE",
		Start: "Start opencode in this folder.", signIn: "Run: opencode mcp auth {name}",
		manual: "opencode mcp add parley --url {url}",
		entry: entry{files: []string{".opencode/opencode.jsonc", ".opencode/opencode.json"},
			servers: "mcp", headers: "headers", remoteKind: "remote", localKind: "local", oneList: true, comments: true},
		hooks: opencodeHooks, wake: wakeOpencode,
	}
}

// opencode has plugins instead of hooks. This one runs the hook, and passes on what it prints.
func opencodeHooks(p *planner) error {
	if err := p.editJSON(p.harness.entry.path(p.Folder), p.opencodePermissions); err != nil {
		return err
	}
	heading, _, _ := strings.Cut(opencodePlugin, "\n")
	return p.edit(filepath.Join(p.Folder, ".opencode", "plugins", p.fileName(".js")), func(old string) (string, error) {
		switch isOurs := old == "" || strings.HasPrefix(old, strings.TrimSpace(heading)); {
		case !isOurs && p.removing:
			return old, nil
		case !isOurs:
			return "", errors.New("it is a plugin that Parley did not write")
		case p.removing:
			return "", nil
		case p.checking && strings.Contains(old, encode(p.arguments(), "", "")):
			return old, nil
		}
		settings := object{"command": p.arguments(), "name": p.Name, "entry": p.serverArguments()}
		if p.Remote {
			settings["entry"] = address.SessionToHeader(p.Session)
		}
		return strings.Replace(opencodePlugin, `{ command: [""], name: "", entry: "" }`, encode(settings, "", ""), 1), nil
	})
}

// opencode allows every tool unless told otherwise, so those that send are set to ask.
func (p *planner) opencodePermissions(d *document) {
	if all, ok := d.get("permission").(string); ok && !p.removing && len(p.Tools) > 0 {
		d.set([]string{"permission"}, object{"*": all})
	}
	for _, t := range p.Tools {
		switch path := []string{"permission", p.Name + "_" + t.Name}; {
		case d.get(path...) == "deny":
		case p.removing:
			d.remove(path...)
		case p.allows(t):
			d.set(path, "allow")
		default:
			d.set(path, "ask")
		}
	}
}

func wakeOpencode(w *waker) (int, error) {
	w.settleIn(w.input.Folder) // the plugin has checked that the entry in use is its own
	notice, err := w.await()
	if notice != "" {
		_, err = fmt.Fprintln(w.Stdout, notice)
	}
	return 0, err
}
