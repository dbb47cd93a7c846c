package mcp

import (
	"context"
	"encoding/base64"
	"unicode/utf8"

	"github.com/google/uuid"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"parley/internal/core/message"
	"parley/internal/refusal"
)

const (
	maxOffset = 1 << 30
	// Each page opens the whole file, so a program that saves one asks for pages that no model could take.
	largePageChars = 1 << 20
)

var readAttachment = &tool{
	name:        "read_attachment",
	description: "A page of an attachment, or of a truncated body given the message's id." + untrustedNotice,
	readOnly:    true,
	params:      []param{required(text("id", "")), number("offset", "characters; negative counts from the end")},
	run: func(ctx context.Context, c *call) (any, error) {
		id, offset := c.id("id", "attachment"), c.number("offset", 0, -maxOffset, maxOffset)
		if c.err != nil {
			return nil, c.err
		}
		file, err := message.ReadAttachmentOrBody(ctx, c.me, id)
		if err != nil {
			return nil, err
		}
		page := filePage{ID: id, Message: file.Message.ID, Label: file.Message.Label, SafetyFlags: file.Message.SafetyFlags, Type: file.Type}
		page.Untrusted.Name = file.Name
		chars := resultChars
		if c.exchange.request.Header.Get("Parley-Pages") == "large" {
			chars = largePageChars
		}
		switch {
		case file.IsImage():
			page.Size = len(file.Data)
			return illustrated{page, &sdk.ImageContent{Data: file.Data, MIMEType: file.Type}}, nil
		case file.IsText():
			err = page.fillText(string(file.Data), offset, chars)
		default:
			err = page.fillBytes(file.Data, offset, chars)
		}
		return page, err
	},
}

// filePage counts text in characters, and anything else in bytes.
type filePage struct {
	ID          uuid.UUID     `json:"id"`
	Message     uuid.UUID     `json:"message"`
	Label       message.Label `json:"label"`
	SafetyFlags []string      `json:"safety_flags"`
	Type        string        `json:"type"`
	Size        int           `json:"size"`
	Offset      int           `json:"offset"`
	NextOffset  int           `json:"next_offset,omitzero"`
	More        bool          `json:"more"`
	Untrusted   struct {
		Name   string  `json:"name,omitzero"`
		Text   *string `json:"text,omitzero"`
		Base64 string  `json:"base64,omitzero"`
	} `json:"untrusted"`
}

func (p *filePage) fillText(whole string, offset, chars int) error {
	if err := p.start(utf8.RuneCountInString(whole), offset); err != nil {
		return err
	}
	for range p.Offset {
		_, width := utf8.DecodeRuneInString(whole)
		whole = whole[width:]
	}
	p.Untrusted.Text = new(leading(whole, chars))
	p.end(utf8.RuneCountInString(*p.Untrusted.Text))
	return nil
}

func (p *filePage) fillBytes(whole []byte, offset, chars int) error {
	if err := p.start(len(whole), offset); err != nil {
		return err
	}
	part := whole[p.Offset:min(len(whole), p.Offset+base64.StdEncoding.DecodedLen(chars))]
	p.Untrusted.Base64 = base64.StdEncoding.EncodeToString(part)
	p.end(len(part))
	return nil
}

func (p *filePage) start(size, offset int) error {
	if offset > size {
		return refusal.New(refusal.Invalid, "The offset is past the end, which is at %d.", size)
	}
	if offset < 0 {
		offset = max(0, size+offset)
	}
	p.Size, p.Offset = size, offset
	return nil
}

func (p *filePage) end(length int) {
	if p.More = p.Offset+length < p.Size; p.More {
		p.NextOffset = p.Offset + length
	}
}
