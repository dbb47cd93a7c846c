package a2a

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/go-json-experiment/json"

	"parley/internal/core/message"
	"parley/internal/jsonio"
	"parley/internal/refusal"
)

const (
	// A response carries this much of files itself, and links to the rest.
	inlineBytes = 4 << 20
	// Each file counts for at least this, which bounds the queries too.
	leastFileBytes = 32 << 10
)

// contentOf makes a body of the text parts, and attachments of the data and file parts. The URL of
// a file on this server attaches that file. Any other becomes a line of the body: it is screened like
// any link, and never fetched.
func (e *exchange) contentOf(parts sdk.ContentParts) (body string, uploads []message.Upload, err error) {
	var texts []string
	dataParts := 0
	for i, part := range parts {
		if part == nil {
			return "", nil, refusal.New(refusal.Invalid, "Part %d is empty.", i+1)
		}
		switch content := part.Content.(type) {
		case sdk.Text:
			texts = append(texts, string(content))
		case sdk.URL:
			if file, isOurs := e.transport.fileAt(string(content)); isOurs {
				file.Name = part.Filename
				uploads = append(uploads, file)
			} else {
				texts = append(texts, cmp.Or(part.Filename, "File")+": "+string(content))
			}
		case sdk.Raw:
			uploads = append(uploads, message.Upload{Name: cmp.Or(part.Filename, fmt.Sprintf("file-%d", i+1)), Data: e.inline.Bytes(content)})
		case sdk.Data:
			upload := message.Upload{Name: "data.json"}
			if dataParts++; dataParts > 1 {
				upload.Name = fmt.Sprintf("data-%d.json", dataParts)
			}
			if upload.Data, err = json.Marshal(content.Value, jsonio.Stable); err != nil {
				return "", nil, refusal.New(refusal.Invalid, "Part %d is not JSON.", i+1)
			}
			uploads = append(uploads, upload)
		default:
			return "", nil, refusal.New(refusal.Invalid, "Part %d is not text, data or a file.", i+1)
		}
	}
	return strings.Join(texts, "\n\n"), uploads, nil
}

// untrustedPart carries its own mark, because clients often pass parts on without their message.
func untrustedPart(content sdk.PartContent) *sdk.Part {
	return &sdk.Part{Content: content, Metadata: map[string]any{"untrusted": true}}
}

func (v *view) parts(ctx context.Context, m message.Message) (parts sdk.ContentParts, err error) {
	if m.Body != "" {
		parts = append(parts, untrustedPart(sdk.Text(m.Body)))
	}
	for _, file := range m.Files {
		part := untrustedPart(sdk.URL(v.transport.fileURL(v.agent, file.ID) + "?message=" + m.ID.String()))
		part.Filename, part.MediaType = file.Name, file.Type
		if cost := max(file.Size, leastFileBytes); cost <= v.inlineLeft {
			v.inlineLeft -= cost
			switch data, err := message.ReadFile(ctx, v.me, file); {
			case refusal.Is(err, refusal.Unavailable):
				v.inlineLeft = 0 // the text goes on, with links to fetch the files by later
			case err != nil:
				return nil, err
			default:
				part.Content = sdk.Raw(data)
				if value := message.DataIn(file, data); value != nil {
					part.Content, part.MediaType = sdk.Data{Value: value}, "application/json"
				}
			}
		}
		parts = append(parts, part)
	}
	return parts, nil
}
