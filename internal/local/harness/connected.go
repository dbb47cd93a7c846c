package harness

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// Connection is an entry that parley connect wrote.
type Connection struct {
	Harness Harness
	// Name is the entry's, and Folder is the one that holds it.
	Name, Folder string
	// Agent is empty if the entry was written for PARLEY_TOKEN, before signing in, or by the first release.
	URL, Agent, Session string
	Remote              bool
	// Borrower is set when the entry was found from a worktree inside its folder, or is a copy of
	// another folder's. It is that worktree or copy, which is a session of its own.
	Borrower string

	writtenFor string
}

// Connections lists this harness's entries in the closest folder, from folder upwards, that has each name.
// The one with the default name comes first.
func (h Harness) Connections(folder string) (found []Connection) {
	for worktree := ""; ; folder = filepath.Dir(folder) {
		entries := h.entry.read(folder)
		for _, name := range slices.Sorted(maps.Keys(entries)) {
			c := h.entry.describe(entries[name])
			if c.Session == "" || slices.ContainsFunc(found, func(nearer Connection) bool { return nearer.Name == name }) {
				continue
			}
			c.Harness, c.Name, c.Folder, c.Borrower = h, name, folder, worktree
			if c.isCopy() {
				c.Borrower = cmp.Or(worktree, folder)
			}
			if name == DefaultName {
				found = slices.Insert(found, 0, c)
			} else {
				found = append(found, c)
			}
		}
		if worktree == "" && MainCheckout(folder) != "" {
			worktree = folder
		}
		if filepath.Dir(folder) == folder {
			return found
		}
	}
}

// isCopy is false for an entry whose folder was moved.
func (c Connection) isCopy() bool {
	_, err := os.Stat(c.writtenFor)
	return err == nil && !isSameFile(c.writtenFor, c.Folder)
}

// Connection finds the entry of this name that the harness uses when it runs in folder.
func (h Harness) Connection(name, folder string) (Connection, bool) {
	for _, c := range h.Connections(folder) {
		if c.Name == cmp.Or(name, DefaultName) {
			return c, true
		}
	}
	return Connection{}, false
}

// connectionIn is Connection without looking upwards.
func (h Harness) connectionIn(name, folder string) Connection {
	return h.entry.describe(h.entry.read(folder)[name])
}

// Running finds the entry of the harness that started this process, if one did.
func Running(folder string) (Connection, bool) {
	return nearest(folder, slices.DeleteFunc(All(), func(h Harness) bool { return os.Getenv(h.marker) == "" }))
}

// Nearest finds the entry that gives its session to a command run in folder. An agent thus stays in
// its session when it changes to a subfolder.
func Nearest(folder string) (Connection, bool) {
	if c, found := Running(folder); found {
		return c, true
	}
	return nearest(folder, All())
}

func nearest(folder string, harnesses []Harness) (closest Connection, found bool) {
	for _, h := range harnesses {
		for _, c := range h.Connections(folder) {
			if len(c.Folder) > len(closest.Folder) {
				closest, found = c, true
			}
		}
	}
	return closest, found
}

// Started finds the working folder of a `parley mcp` that was written for one folder and started in
// another. Borrower is empty unless that makes it another session.
func (h Harness) Started(name, writtenFor, startedIn string) (working, borrower string) {
	if c, found := h.Connection(name, startedIn); found && c.writtenFor == writtenFor {
		return startedIn, c.Borrower
	}
	// Some editors start their servers in the home folder.
	return writtenFor, ""
}
