package web

import (
	"github.com/google/uuid"

	"parley/internal/core/message"
	"parley/internal/refusal"
	"parley/internal/transport/transfer"
	"parley/internal/transport/web/page"
)

var attachmentRoutes = []route{
	{pattern: "GET /attachments/{id}", handle: serveAttachment},
	{pattern: "GET /attachments/{id}/text", handle: showAttachmentText},
}

func (v *visit) attachment() (message.Attachment, error) {
	id, err := v.idOf("attachment")
	if err != nil {
		return message.Attachment{}, err
	}
	if in, err := transfer.MessageIn(v.r.URL); err != nil {
		return message.Attachment{}, err
	} else if in != uuid.Nil {
		return message.OpenFileIn(v.ctx, v.me, id, in)
	}
	return message.OpenAttachment(v.ctx, v.me, id)
}

func serveAttachment(v *visit) error {
	file, err := v.attachment()
	if err != nil {
		return err
	}
	defer file.Close()
	return transfer.Serve(v.w, v.r, file.Content)
}

// showAttachmentText puts a text file on the card of a message that waits for a decision.
func showAttachmentText(v *visit) error {
	file, err := v.attachment()
	if err != nil {
		return err
	}
	defer file.Close()
	if !file.IsText() || file.Size > page.MaxTextBytes {
		return refusal.New(refusal.Invalid, "This attachment is not text, or is too long to show here.").Then("Download it to see it.")
	}
	text, err := file.AllText()
	if err != nil {
		return err
	}
	return v.fragment(page.AttachmentText(text))
}
