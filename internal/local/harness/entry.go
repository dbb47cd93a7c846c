package harness

import (
	"os"
	"path/filepath"

	"github.com/pelletier/go-toml/v2"

	"parley/internal/input/address"
)

const entryName = "parley"

// entry says where a harness keeps a folder's MCP servers, and what it calls their parts.
type entry struct {
	// files are tried in order; the last is made if none exists.
	files                  []string
	servers, headers, kind string
	// comments is whether the harness can read JSON with comments.
	comments bool
}

func (e entry) path(folder string) (path string) {
	for _, file := range e.files {
		path = filepath.Join(folder, filepath.FromSlash(file))
		if _, err := os.Lstat(path); err == nil { //nolint:gosec // the folder is the one that the user works in
			break
		}
	}
	return path
}

// write keeps what the user added to an entry for the same server. An entry for another server is
// replaced whole, so that a key in it is never sent to this one.
func (e entry) write(p *planner) error {
	path, endpoint, session := e.path(p.Folder), p.URL+endpointPath, address.SessionToHeader(p.Session)
	if filepath.Ext(path) == ".toml" {
		return p.edit(path, func(old string) (string, error) {
			if p.removing {
				return removeTOMLEntry(old)
			}
			return setTOMLEntry(old, endpoint, session)
		})
	}
	return p.editJSON(path, func(d *document) {
		switch {
		case p.removing:
			d.remove(e.servers, entryName)
		case d.get(e.servers, entryName, "url") == endpoint:
			d.set([]string{e.servers, entryName, e.headers, address.SessionHeader}, session)
		default:
			d.set([]string{e.servers, entryName}, object{"url": endpoint, e.headers: object{address.SessionHeader: session}})
		}
		if !p.removing && e.kind != "" {
			d.set([]string{e.servers, entryName, "type"}, e.kind)
		}
	})
}

// session gives the name in this folder's entry, or "" if it has none that can be read.
func (e entry) session(folder string) string {
	path := e.path(folder)
	content, err := os.ReadFile(path)
	if err != nil {
		return ""
	}
	_, text := splitBOM(string(content))
	var settings any
	if filepath.Ext(path) == ".toml" {
		_ = toml.Unmarshal([]byte(text), &settings)
	} else if d, err := parseDocument(text); err == nil {
		settings = d.get()
	}
	header, _ := lookUp(settings, e.servers, entryName, e.headers, address.SessionHeader).(string)
	name, _ := address.SessionFromHeader(header)
	return name
}

func lookUp(value any, path ...string) any {
	for _, key := range path {
		parent, _ := value.(object)
		value = parent[key]
	}
	return value
}
