package outside

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/go-json-experiment/json"

	"parley/internal/core/message"
	"parley/internal/input/plaintext"
	"parley/internal/jsonio"
)

const maxFileNameChars = 200

// outgoing is a message as the service gets it: that message alone, with its label.
func (c *conversation) outgoing(ctx context.Context, m message.Message) (*sdk.Message, error) {
	wire := &sdk.Message{ID: m.ID.String(), Role: sdk.MessageRoleUser, Metadata: map[string]any{
		"author": m.Label.Author, "author_kind": m.Label.Kind, "relation": m.Label.Relation, "safety_score": m.SafetyScore,
	}}
	text := m.Body
	if subject := m.OwnSubject(); subject != "" { // most services read only the text
		text = subject + "\n\n" + text
	}
	if text != "" {
		wire.Parts = append(wire.Parts, sdk.NewTextPart(text))
	}
	room := maxFileBytes
	for _, file := range m.Files {
		if room -= file.Size; room < 0 {
			return nil, &problem{text: fmt.Sprintf("A message to it can carry at most %d MiB of files.", maxFileBytes>>20), isLasting: true}
		}
		data, err := message.ReadFile(ctx, c.me, file)
		if err != nil {
			return nil, err
		}
		part := &sdk.Part{Content: sdk.Raw(data), Filename: file.Name, MediaType: file.Type}
		if value := message.DataIn(file, data); value != nil {
			part.Content, part.MediaType = sdk.Data{Value: value}, "application/json"
		}
		wire.Parts = append(wire.Parts, part)
	}
	return wire, nil
}

// content gathers a service's parts into a body and files. Unlike a caller of Parley's endpoint, a
// service cannot be asked to correct them, so whatever can be made to fit is.
type content struct {
	link      Link
	texts     []string
	files     []message.Upload
	dataParts int
}

func (said *content) isEmpty() bool { return len(said.texts) == 0 && len(said.files) == 0 }

// add takes the parts of one message or artifact. A file's URL becomes a line of text, and is never fetched.
func (said *content) add(parts sdk.ContentParts) {
	var texts, links []string
	for _, part := range parts {
		if part == nil {
			continue
		}
		switch content := part.Content.(type) {
		case sdk.Text:
			texts = append(texts, string(content))
		case sdk.URL:
			links = append(links, cmp.Or(part.Filename, "File")+": "+string(content))
		case sdk.Raw:
			said.attach(part.Filename, string(content))
		case sdk.Data:
			name := "data.json"
			if said.dataParts++; said.dataParts > 1 {
				name = fmt.Sprintf("data-%d.json", said.dataParts)
			}
			data, _ := json.Marshal(content.Value, jsonio.Stable) //nolint:errchkjson // it was read from JSON
			said.attach(name, string(data))
		}
	}
	// Parts that bring their own spaces are the pieces of one streamed text.
	between := "\n\n"
	if slices.ContainsFunc(texts, func(text string) bool { return strings.TrimSpace(text) != text }) {
		between = ""
	}
	for _, text := range append([]string{strings.Join(texts, between)}, links...) {
		if text = said.link.withoutCredential(text); strings.TrimSpace(text) != "" && !slices.Contains(said.texts, text) {
			said.texts = append(said.texts, text)
		}
	}
}

func (said *content) attach(name, data string) {
	name, err := plaintext.Line("file name", said.link.withoutCredential(name), maxFileNameChars)
	if err != nil || name == "" {
		name = fmt.Sprintf("file-%d", len(said.files)+1)
	}
	said.files = append(said.files, message.Upload{Name: name, Data: []byte(said.link.withoutCredential(data))})
}
