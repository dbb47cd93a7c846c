package mcp

import (
	"context"
	"time"

	"github.com/google/uuid"

	"parley/internal/core/message"
)

const previewChars = 120

var listThreads = &tool{
	name:        "list_threads",
	description: "Your threads, or a project's, most recently active first." + untrustedNotice,
	readOnly:    true,
	params:      []param{text("project", ""), afterParam, limitParam},
	run: func(ctx context.Context, c *call) (any, error) {
		query := message.ListQuery{Project: c.text("project"), After: c.text("after"), Limit: c.size().Messages}
		if c.err != nil {
			return nil, c.err
		}
		list, err := message.ListThreads(ctx, c.me, query)
		result := threads{Cursor: list.Cursor, More: list.More}
		chars := 0
		for i, summary := range list.Threads {
			entry := threadEntryFor(summary)
			if chars += entry.chars(); chars > resultChars && i > 0 {
				result.Cursor, result.More = list.Threads[i-1].Cursor(), true
				break
			}
			result.Threads = append(result.Threads, entry)
		}
		return result, err
	},
}

type threads struct {
	Threads []threadEntry `json:"threads"`
	Cursor  string        `json:"cursor"`
	More    bool          `json:"more"`
}

// threadEntry has the label and the first words of the thread's latest message.
type threadEntry struct {
	ID           uuid.UUID     `json:"id"`
	Project      string        `json:"project,omitzero"`
	Participants []string      `json:"participants,omitempty"`
	Paused       bool          `json:"paused,omitzero"`
	Unread       int           `json:"unread"`
	ActiveAt     time.Time     `json:"active_at"`
	Label        message.Label `json:"label"`
	SafetyFlags  []string      `json:"safety_flags,omitempty"`
	SubjectBy    string        `json:"subject_by,omitzero"`
	Untrusted    struct {
		Subject string `json:"subject"`
		Preview string `json:"preview"`
	} `json:"untrusted"`
}

func threadEntryFor(s message.Summary) threadEntry {
	entry := threadEntry{
		ID: s.ID, Project: s.Project, Participants: s.Parties, Paused: s.Paused, Unread: s.Unread,
		ActiveAt: s.ActiveAt.Truncate(time.Second), Label: s.Last.Label, SafetyFlags: s.Last.SafetyFlags, SubjectBy: s.Last.SubjectBy,
	}
	entry.Untrusted.Subject, entry.Untrusted.Preview = s.Last.Subject, leading(s.Last.Body, previewChars)
	return entry
}

func (e threadEntry) chars() int {
	chars := 400 + previewChars + message.JSONChars(e.Untrusted.Subject)
	for _, address := range e.Participants {
		chars += len(address) + len(`"",`)
	}
	return chars
}
