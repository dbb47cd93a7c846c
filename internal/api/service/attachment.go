package service

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"parley/internal/api"
	"parley/internal/core/file"
	"parley/internal/core/message"
	"parley/internal/core/picture"
	"parley/internal/refusal"
)

const (
	// pageBytes leaves room for the label and the file's name.
	pageBytes = listBytes - 1000
	// A program that saves one asks for pages that no model could take.
	largePageBytes = 1 << 20
	// A model that is given a file of more pages than this is told how to save it.
	fewPages = 3
)

func (c *Call) readAttachment(ctx context.Context, args api.ReadAttachmentArgs) (api.AttachmentPage, error) {
	opened, err := message.OpenAttachmentOrBody(ctx, c.Me, args.ID)
	if err != nil {
		return api.AttachmentPage{}, err
	}
	defer opened.Close()
	page := api.AttachmentPage{ID: args.ID, Message: opened.Message.ID, Label: opened.Message.Label, SafetyFlags: opened.Message.SafetyFlags, Type: opened.Type}
	page.Untrusted.Name = opened.Name
	isSaving, limit := c.Header.Get(api.PagesHeader) == api.LargePages, pageBytes
	if isSaving {
		limit = largePageBytes
	}
	// A program that saves a file is given text only if that is the file's very bytes.
	isText := opened.IsText() && (!isSaving || args.Find != "" || opened.Text.IsExact())
	switch {
	case args.Find != "" && !isText:
		err = refusal.New(refusal.Invalid, "This attachment is not text, so nothing can be found in it.").Then(`Leave "find" out.`)
	case opened.IsImage() && c.ShowsPictures:
		err = c.fillPicture(ctx, &page, opened.Content, isSaving)
	case isText:
		err = fillText(&page, opened.Content, args, limit)
	default:
		err = fillBytes(&page, opened.Content, args.Offset, limit)
	}
	if page.More && args.Find == "" && !isSaving && (page.Size > fewPages*(page.NextOffset-page.Offset) || !isText) {
		page.Next = "Reading all of it would take many calls. " + c.howToSave(&page)
		if isText {
			page.Next += ` Or pass "find" to get only the lines that matter.`
		}
	}
	return page, err
}

func (c *Call) howToSave(page *api.AttachmentPage) string {
	if c.Header.Get(api.PagesHeader) == api.LocalPages {
		return `To save the file, pass "save": true.`
	}
	return fmt.Sprintf("To save the file, run: parley read --attachment %s > FILE", page.ID)
}

func (c *Call) fillPicture(ctx context.Context, page *api.AttachmentPage, content *file.Content, isSaving bool) error {
	data, err := content.Bytes()
	if page.Size = content.Size; err != nil {
		return err
	} else if isSaving {
		page.Picture = &api.Picture{Type: content.Type, Data: data}
		return nil
	}
	mediaType, shown, err := picture.ForModel(ctx, data)
	switch {
	case errors.Is(err, picture.ErrDamaged), errors.Is(err, picture.ErrTooLarge):
		page.Next = "The picture is not shown, because " + err.Error() + ". " + c.howToSave(page)
	case err != nil:
		return err
	default:
		if page.Picture = (&api.Picture{Type: mediaType, Data: shown}); len(shown) != len(data) {
			page.Next = "The picture is a copy, made to fit a model's limits. " + c.howToSave(page)
		}
	}
	return nil
}

func fillText(page *api.AttachmentPage, content *file.Content, args api.ReadAttachmentArgs, limit int) error {
	if err := start(page, content.Text.Chars, args.Offset); err != nil {
		return err
	}
	text, err := content.TextFrom(page.Offset)
	if err != nil {
		return err
	} else if args.Find != "" {
		return findLines(page, text, args.Find)
	}
	// A character that is cut here lies past the limit, so it is not on the page.
	var ahead strings.Builder
	if _, err := io.Copy(&ahead, io.LimitReader(text, int64(limit+utf8.UTFMax))); err != nil {
		return err
	}
	page.Untrusted.Text = new(leading(ahead.String(), limit))
	end(page, utf8.RuneCountInString(*page.Untrusted.Text))
	return nil
}

func fillBytes(page *api.AttachmentPage, content *file.Content, offset, limit int) error {
	if err := start(page, content.Size, offset); err != nil {
		return err
	}
	if _, err := content.Seek(int64(page.Offset), io.SeekStart); err != nil {
		return err
	}
	page.Untrusted.Base64 = make([]byte, min(page.Size-page.Offset, base64.StdEncoding.DecodedLen(limit)))
	end(page, len(page.Untrusted.Base64))
	_, err := io.ReadFull(content, page.Untrusted.Base64)
	return err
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
