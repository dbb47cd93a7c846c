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
		SignIn: "In this folder, run: opencode mcp auth parley",
		manual: "opencode mcp add parley --url {url}",
		entry: entry{files: []string{".opencode/opencode.jsonc", ".opencode/opencode.json"},
			servers: "mcp", headers: "headers", kind: "remote", comments: true},
		hooks: opencodeHooks, wake: wakeOpencode,
	}
}

// opencode has plugins instead of hooks. This one runs the hook, and passes on what it prints.
func opencodeHooks(p *planner) error {
	heading, _, _ := strings.Cut(opencodePlugin, "\n")
	return p.edit(filepath.Join(p.Folder, ".opencode", "plugins", "parley.js"), func(old string) (string, error) {
		switch isOurs := old == "" || strings.HasPrefix(old, strings.TrimSpace(heading)); {
		case !isOurs && p.removing:
			return old, nil
		case !isOurs:
			return "", errors.New("it is a plugin that Parley did not write")
		case p.removing:
			return "", nil
		}
		settings := object{"command": p.arguments(), "header": address.SessionToHeader(p.Session)}
		return strings.Replace(opencodePlugin, `{ command: [""], header: "" }`, encode(settings, "", ""), 1), nil
	})
}

func wakeOpencode(w *waker) (int, error) {
	notice, err := w.await()
	if notice != "" {
		_, err = fmt.Fprintln(w.Stdout, notice)
	}
	return 0, err
}
