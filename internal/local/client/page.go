package client

import (
	"maps"
	"slices"

	"github.com/google/uuid"

	"github.com/go-json-experiment/json"

	"parley/internal/api"
	"parley/internal/jsonio"
)

// Page is part of a list of messages.
type Page struct {
	Messages []api.Message `json:"messages"`
	Cursor   string        `json:"cursor,omitempty"`
	More     bool          `json:"more"`
	Before   string        `json:"before,omitempty"`
	Paused   bool          `json:"paused,omitempty"`

	// given is the server's results that it was made from.
	given []object
}

type object = map[string]any

func (p *Page) has(id uuid.UUID) bool {
	return slices.ContainsFunc(p.Messages, func(m api.Message) bool { return m.ID == id })
}

// UnmarshalJSON also keeps the fields that this program does not know.
func (p *Page) UnmarshalJSON(result []byte) error {
	type knownFields Page
	p.given = make([]object, 1)
	if err := json.Unmarshal(result, &p.given[0], jsonio.ExactNumbers); err != nil {
		return err
	}
	return json.Unmarshal(result, (*knownFields)(p))
}

// AsGiven is the page with every field that the server gave, and with whole bodies.
func (p Page) AsGiven() map[string]any {
	page, byID := object{}, map[string]object{}
	for _, result := range p.given {
		maps.Copy(page, result)
		listed, _ := result["messages"].([]any)
		for _, item := range listed {
			m, _ := item.(object)
			id, _ := m["id"].(string)
			byID[id] = m
		}
	}
	messages := make([]object, len(p.Messages))
	for i, m := range p.Messages {
		messages[i] = byID[m.ID.String()]
		if text, ok := messages[i]["untrusted"].(object); ok {
			text["body"] = m.Untrusted.Body
			delete(messages[i], "truncated")
		}
	}
	page["messages"], page["more"] = messages, p.More
	if p.Before == "" { // pages that were joined into a whole thread
		delete(page, "before")
	}
	return page
}
