package service

import (
	"context"
	"encoding/base64"
	"unicode/utf8"

	"parley/internal/api"
	"parley/internal/core/message"
	"parley/internal/refusal"
)

// Each page opens the whole file, so a program that saves one asks for pages that no model could take.
const largePageChars = 1 << 20

func (c *Call) readAttachment(ctx context.Context, args api.ReadAttachmentArgs) (api.AttachmentPage, error) {
	file, err := message.ReadAttachmentOrBody(ctx, c.Me, args.ID)
	if err != nil {
		return api.AttachmentPage{}, err
	}
	page := api.AttachmentPage{ID: args.ID, Message: file.Message.ID, Label: file.Message.Label, SafetyFlags: file.Message.SafetyFlags, Type: file.Type}
	page.Untrusted.Name = file.Name
	chars := resultChars
	if c.Header.Get(api.PagesHeader) == api.LargePages {
		chars = largePageChars
	}
	switch {
	case file.IsImage() && c.ShowsPictures:
		page.Size, page.Picture = len(file.Data), &api.Picture{Type: file.Type, Data: file.Data}
	case file.IsText():
		err = fillText(&page, string(file.Data), args.Offset, chars)
	default:
		err = fillBytes(&page, file.Data, args.Offset, chars)
	}
	return page, err
}

func fillText(page *api.AttachmentPage, whole string, offset, chars int) error {
	if err := start(page, utf8.RuneCountInString(whole), offset); err != nil {
		return err
	}
	for range page.Offset {
		_, width := utf8.DecodeRuneInString(whole)
		whole = whole[width:]
	}
	page.Untrusted.Text = new(leading(whole, chars))
	end(page, utf8.RuneCountInString(*page.Untrusted.Text))
	return nil
}

func fillBytes(page *api.AttachmentPage, whole []byte, offset, chars int) error {
	if err := start(page, len(whole), offset); err != nil {
		return err
	}
	page.Untrusted.Base64 = whole[page.Offset:min(len(whole), page.Offset+base64.StdEncoding.DecodedLen(chars))]
	end(page, len(page.Untrusted.Base64))
	return nil
}

func start(page *api.AttachmentPage, size, offset int) error {
	if offset > size {
		return refusal.New(refusal.Invalid, "The offset is past the end, which is at %d.", size)
	}
	if offset < 0 {
		offset = max(0, size+offset)
	}
	page.Size, page.Offset = size, offset
	return nil
}

func end(page *api.AttachmentPage, length int) {
	if page.More = page.Offset+length < page.Size; page.More {
		page.NextOffset = page.Offset + length
	}
}
