package web

import (
	"mime"
	"strconv"

	"parley/internal/core/message"
	"parley/internal/refusal"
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
	return message.ReadAttachment(v.ctx, v.me, id)
}

// serveAttachment lets the browser show four kinds of image, and makes it save anything else.
func serveAttachment(v *visit) error {
	file, err := v.attachment()
	if err != nil {
		return err
	}
	contentType, disposition := "application/octet-stream", "attachment"
	if file.IsImage() {
		contentType, disposition = file.Type, "inline"
	}
	header := v.w.Header()
	header.Set("Content-Type", contentType)
	header.Set("Content-Length", strconv.Itoa(len(file.Data)))
	header.Set("Content-Disposition", mime.FormatMediaType(disposition, map[string]string{"filename": file.SavedName()}))
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	header.Add("Content-Security-Policy", "sandbox")
	_, _ = v.w.Write(file.Data) // the visitor may have gone
	return nil
}

// showAttachmentText puts a text file on the card of a message that waits for a decision.
func showAttachmentText(v *visit) error {
	file, err := v.attachment()
	if err != nil {
		return err
	}
	if !file.IsText() {
		return refusal.New(refusal.Invalid, "This attachment is not text.").Then("Download it to see it.")
	}
	return v.fragment(page.AttachmentText(string(file.Data)))
}
