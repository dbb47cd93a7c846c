package page

import (
	"net/url"
	"slices"
	"strings"

	"parley/internal/auth/caller"
	"parley/internal/core/message"
)

// AgentPath is the page of one of the reader's own agents.
func AgentPath(address string) string {
	_, handle, _ := strings.Cut(address, "/")
	return "/agents/" + handle
}

// PersonPath is the page of another person, or of the owner of their agent.
func PersonPath(address string) string {
	return "/people/" + strings.TrimPrefix(caller.OwnerOf(address), "@")
}

func projectPath(name string) string { return "/projects/" + name }

func threadURL(t message.Thread) string { return "/threads/" + t.ID.String() }

// PlaceOf is the address of a message in its thread.
func PlaceOf(m message.Message) string {
	return "/threads/" + m.Thread.String() + "?at=" + m.ID.String()
}

func messageAction(m message.Message, action string) string {
	return "/messages/" + m.ID.String() + "/" + action
}

func attachmentPath(file message.File) string { return "/attachments/" + file.ID.String() }

// attachmentURL names the message too, since a forwarded file may have another name in each.
func attachmentURL(m message.Message, file message.File) string {
	return attachmentPath(file) + "?message=" + m.ID.String()
}

// withQuery adds names and values in turn to a path, leaving out those with no value.
func withQuery(path string, pairs ...string) string {
	query := url.Values{}
	for pair := range slices.Chunk(pairs, 2) {
		if pair[1] != "" {
			query.Set(pair[0], pair[1])
		}
	}
	return strings.TrimSuffix(path+"?"+query.Encode(), "?")
}
