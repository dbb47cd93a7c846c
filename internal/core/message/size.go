package message

import "github.com/google/uuid"

// Size bounds a page.
type Size struct {
	Messages int
	// Bytes is how long the page may be as JSON, though it always holds at least one message.
	// Zero means no bound.
	Bytes int
}

// fit returns as many leading messages as the size allows, and whether any were left out.
func (s Size) fit(messages []Message) ([]Message, bool) {
	bytes := 0
	for i, m := range messages {
		if s.Bytes > 0 {
			bytes += m.JSONBytes()
		}
		if i == s.Messages || i > 0 && bytes > s.Bytes {
			return messages[:i], true
		}
	}
	return messages, false
}

// JSONBytes is at least the length of the message as an agent is given it, and is quicker than encoding it.
func (m Message) JSONBytes() int {
	// The names of the fields, and the values whose length hardly varies.
	const always, reply, task, notice, flag, recipient, file = 490, 50, 130, 250, 20, 110, 110
	bytes := always + len(m.Project) + len(m.Label.Author) + len(m.Label.SpeaksFor) + len(m.SubjectBy) + flag*len(m.SafetyFlags) +
		JSONBytes(m.Subject) + JSONBytes(m.Body) + JSONBytes(m.RejectReason)
	if m.ReplyTo != uuid.Nil {
		bytes += reply
	}
	if m.Wake != "" && m.Wake != "message" {
		bytes += notice
	}
	if m.Task != uuid.Nil {
		bytes += task + len(m.TaskWorker)
	}
	for _, r := range m.Recipients {
		bytes += recipient + len(r.To) + len(r.Next)
	}
	for _, f := range m.Files {
		bytes += file + JSONBytes(f.Name)
	}
	return bytes
}

// JSONBytes is how many bytes text takes inside a JSON string, at most.
func JSONBytes(text string) int {
	bytes := len(text)
	for i := range len(text) {
		bytes += int(addedByEscape[text[i]])
	}
	return bytes
}

var addedByEscape = func() (added [256]uint8) {
	for b := range byte(' ') {
		added[b] = 5
	}
	for _, b := range []byte("\"\\\n\r\t") {
		added[b] = 1
	}
	return added
}()
