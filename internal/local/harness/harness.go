// Package harness connects the programs that run agents to a Parley server, and wakes them.
//
// A connection belongs to one folder. The session's name is written once, in that folder's MCP
// entry; the hook is given the same name, and the commands read it back with Nearest.
package harness

import (
	"strings"
	"unicode"

	"parley/internal/refusal"
)

// Harness is one program that runs agents.
type Harness struct {
	// Name is what follows `parley connect`, and Title is what its makers call it.
	Name, Title string
	// Start says how to begin once it is connected, and signIn what an HTTP entry needs besides.
	Start, signIn string
	// WakesIdle is false for a harness that can only be told of mail as a turn ends.
	WakesIdle bool

	aliases []string
	// marker is a variable that the harness sets for the commands that its agent runs.
	marker string
	entry  entry
	// manual is the harness's own way to add the entry. {url} stands for the endpoint, and {json} for the entry.
	manual string
	// cannotAllow says what to do in a harness that reads no allowed tools from a folder.
	cannotAllow string
	// hooks adds or removes everything besides the entry.
	hooks func(*planner) error
	wake  func(*waker) (status int, err error)
}

// All lists the harnesses in the order to offer them.
func All() []Harness { return []Harness{claude(), codex(), gemini(), opencode(), cursor(), vscode()} }

// Find reads a harness's name as people type it: "Claude Code", "claude-code", "VS Code".
func Find(typed string) (Harness, error) {
	var names []string
	for _, h := range All() {
		for _, name := range append([]string{h.Name, h.Title}, h.aliases...) {
			if letters(name) == letters(typed) {
				return h, nil
			}
		}
		names = append(names, h.Name)
	}
	return Harness{}, refusal.New(refusal.Invalid, "Parley does not know the harness %.40q.", typed).
		Then("Choose one of %s. Any other MCP client can use the server's /mcp URL.", strings.Join(names, ", "))
}

func letters(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

// SignIn says how the harness signs in to the HTTP entry of this name.
func (h Harness) SignIn(name string) string { return strings.ReplaceAll(h.signIn, "{name}", name) }

// Commands are the lines that a person copies into a terminal.
type Commands struct {
	// Connect signs the agent in, then writes the MCP entry and the hook.
	Connect string
	// Manual adds the MCP entry alone and needs no parley program. It is empty for Cursor,
	// which has no such command.
	Manual string
}

// Commands gives the set-up lines for an agent on the server at serverURL, its public address.
func (h Harness) Commands(serverURL, agent string) Commands {
	server := trimEndpoint(serverURL)
	endpoint := server + endpointPath
	return Commands{
		Connect: "parley login " + posixWord(server) + " && parley connect " + h.Name + " --url " + posixWord(server) + " --agent " + posixWord(agent),
		Manual: strings.NewReplacer("{url}", posixWord(endpoint),
			"{json}", posixWord(encode(object{"name": DefaultName, "type": "http", "url": endpoint}, "", ""))).Replace(h.manual),
	}
}
