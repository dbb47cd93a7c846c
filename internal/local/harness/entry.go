package harness

import (
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"

	"github.com/pelletier/go-toml/v2"

	"parley/internal/input/address"
)

const (
	// DefaultName is an entry's name, unless a second server needs another.
	DefaultName = "parley"
	// agentHeader records whose mail an HTTP entry's hook follows. The server does not read it.
	agentHeader = "Parley-Agent"
)

// Some harnesses refuse an entry that mixes the settings of the two kinds.
var (
	remoteSettings = []string{"url", "headers", tomlHeaders, "env_http_headers", "http_headers_helper", "bearer_token_env_var", "oauth", "oauth_resource", "scopes"}
	localSettings  = []string{"command", "args", "env", "env_vars", "envFile", "environment", "cwd"}
)

// entry says where a harness keeps a folder's MCP servers, and what it calls their parts.
type entry struct {
	// files are tried in order; the last is made if none exists.
	files            []string
	servers, headers string
	// remoteKind and localKind are the entry's type, for a harness that wants one.
	remoteKind, localKind string
	// oneList is whether the program and its arguments go together in command.
	oneList bool
	// comments is whether the harness can read JSON with comments.
	comments bool
	// finish adds the settings that only this harness has.
	finish func(p *planner, settings object)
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

func (e entry) write(p *planner) error {
	path := e.path(p.Folder)
	if filepath.Ext(path) == ".toml" {
		return p.edit(path, func(old string) (string, error) {
			if p.removing {
				return removeTOMLEntry(old, p.Name)
			}
			return setTOMLEntry(old, p.Name, func(existing object) object { return e.settings(p, existing) })
		})
	}
	return p.editJSON(path, func(d *document) {
		if p.removing {
			d.remove(e.servers, p.Name)
			return
		}
		existing, _ := d.get(e.servers, p.Name).(object)
		wanted := e.settings(p, existing)
		if existing == nil {
			d.set([]string{e.servers, p.Name}, wanted)
			return
		}
		for _, key := range differingKeys(existing, wanted) {
			if value, ok := wanted[key]; ok {
				d.set([]string{e.servers, p.Name, key}, value)
			} else {
				d.drop([]string{e.servers, p.Name}, key)
			}
		}
	})
}

// settings keeps what the user added to an entry for the same server. An entry for another server is
// replaced whole, so that a key in it is never sent to this one.
func (e entry) settings(p *planner, existing object) object {
	settings := object{}
	if e.describe(existing).URL == p.URL {
		maps.Copy(settings, existing)
	}
	kind, unfit := e.localKind, remoteSettings
	switch command := p.serverArguments(); {
	case p.Remote:
		kind, unfit = e.remoteKind, localSettings
		headers := child(settings, e.headers)
		settings["url"], headers[address.SessionHeader] = p.URL+endpointPath, address.SessionToHeader(p.Session)
		if delete(headers, agentHeader); p.Agent != "" {
			headers[agentHeader] = p.Agent
		}
	case e.oneList:
		settings["command"] = anyList(command)
	default:
		settings["command"], settings["args"] = command[0], anyList(command[1:])
	}
	for _, key := range unfit {
		delete(settings, key)
	}
	if delete(settings, "type"); kind != "" {
		settings["type"] = kind
	}
	if e.finish != nil {
		e.finish(p, settings)
	}
	return settings
}

// passToken is for a harness that keeps its environment from a server unless the entry names each variable.
func passToken(p *planner, settings object, prefix, suffix string) {
	if !p.Remote && p.Token {
		variables := child(settings, "env")
		for _, name := range []string{"PARLEY_TOKEN", "PARLEY_URL"} {
			variables[name] = prefix + name + suffix
		}
	}
}

// read gives all the entries in this folder's file, or none if it cannot be read.
func (e entry) read(folder string) object {
	servers, _ := lookUp(readSettings(e.path(folder)), e.servers).(object)
	return servers
}

func readSettings(path string) (settings any) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil
	}
	_, text := splitBOM(string(content))
	if filepath.Ext(path) == ".toml" {
		_ = toml.Unmarshal([]byte(text), &settings)
	} else if d, err := parseDocument(text); err == nil {
		settings = d.get()
	}
	return settings
}

// describe reads back what settings wrote. Session is empty if Parley did not write the entry.
func (e entry) describe(settings any) (c Connection) {
	if endpoint, ok := lookUp(settings, "url").(string); ok {
		header, _ := lookUp(settings, e.headers, address.SessionHeader).(string)
		c.Session, _ = address.SessionFromHeader(header)
		c.Agent, _ = lookUp(settings, e.headers, agentHeader).(string)
		c.URL, c.Remote = trimEndpoint(endpoint), true
		return c
	}
	arguments, _ := lookUp(settings, "args").([]any)
	if e.oneList {
		arguments, _ = lookUp(settings, "command").([]any)
	}
	if !slices.Contains(arguments, "mcp") || flagValue(arguments, "--harness") == "" {
		return c
	}
	c.Session, _ = address.SessionName(flagValue(arguments, "--session"))
	c.URL, c.Agent, c.writtenFor = flagValue(arguments, "--url"), flagValue(arguments, "--agent"), flagValue(arguments, "--folder")
	return c
}

func differingKeys(a, b object) []string {
	both := object{}
	maps.Copy(both, a)
	maps.Copy(both, b)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(both)), func(key string) bool { return reflect.DeepEqual(a[key], b[key]) })
}

// child gives the object under key as a copy that can be changed, and makes it if there is none.
func child(parent object, key string) object {
	old, _ := parent[key].(object)
	fresh := object{}
	maps.Copy(fresh, old)
	parent[key] = fresh
	return fresh
}

// anyList has the type that a decoded list has, so that the two compare.
func anyList(words []string) (list []any) {
	for _, word := range words {
		list = append(list, word)
	}
	return list
}

func lookUp(value any, path ...string) any {
	for _, key := range path {
		parent, _ := value.(object)
		value = parent[key]
	}
	return value
}
