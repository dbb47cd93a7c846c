package service

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"parley/internal/api"
	"parley/internal/core/message"
	"parley/internal/core/picture"
	"parley/internal/input/plaintext"
	"parley/internal/refusal"
)

const (
	// pageBytes leaves room for the label and the file's name.
	pageBytes = listBytes - 1000
	// Each page opens the whole file, so a program that saves one asks for pages that no model could take.
	largePageBytes = 1 << 20
	// A model that is given a file of more pages than this is told how to save it.
	fewPages = 3
)

func (c *Call) readAttachment(ctx context.Context, args api.ReadAttachmentArgs) (api.AttachmentPage, error) {
	file, err := message.ReadAttachmentOrBody(ctx, c.Me, args.ID)
	if err != nil {
		return api.AttachmentPage{}, err
	}
	page := api.AttachmentPage{ID: args.ID, Message: file.Message.ID, Label: file.Message.Label, SafetyFlags: file.Message.SafetyFlags, Type: file.Type}
	page.Untrusted.Name = file.Name
	isSaving, limit := c.Header.Get(api.PagesHeader) == api.LargePages, pageBytes
	if isSaving {
		limit = largePageBytes
	}
	// A program that saves a file is given text only if that is the file's very bytes.
	text, isText := string(file.Data), file.IsText()
	if !isText && !file.IsImage() && (!isSaving || args.Find != "") {
		text, isText = plaintext.FromFile(file.Data)
	}
	switch {
	case args.Find != "" && !isText:
		err = refusal.New(refusal.Invalid, "This attachment is not text, so nothing can be found in it.").Then(`Leave "find" out.`)
	case file.IsImage() && c.ShowsPictures && isSaving:
		page.Size, page.Picture = len(file.Data), &api.Picture{Type: file.Type, Data: file.Data}
	case file.IsImage() && c.ShowsPictures:
		err = c.fillPicture(ctx, &page, file.Data)
	case isText:
		err = fillText(&page, text, args, limit)
	default:
		err = fillBytes(&page, file.Data, args.Offset, limit)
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

func (c *Call) fillPicture(ctx context.Context, page *api.AttachmentPage, data []byte) error {
	page.Size = len(data)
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

func fillText(page *api.AttachmentPage, text string, args api.ReadAttachmentArgs, limit int) error {
	if err := start(page, utf8.RuneCountInString(text), args.Offset); err != nil {
		return err
	}
	text = text[len(firstChars(text, page.Offset)):]
	if args.Find != "" {
		return findLines(page, strings.NewReader(text), args.Find)
	}
	page.Untrusted.Text = new(leading(text, limit))
	end(page, utf8.RuneCountInString(*page.Untrusted.Text))
	return nil
}

func fillBytes(page *api.AttachmentPage, whole []byte, offset, limit int) error {
	if err := start(page, len(whole), offset); err != nil {
		return err
	}
	page.Untrusted.Base64 = whole[page.Offset:min(len(whole), page.Offset+base64.StdEncoding.DecodedLen(limit))]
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
