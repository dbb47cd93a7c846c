package api

import (
	"net/http"

	"github.com/google/uuid"
)

// PagesHeader, with the value LargePages, is how a program that saves a file asks for its exact bytes,
// in pages that no model could take.
const (
	PagesHeader = "Parley-Pages"
	LargePages  = "large"
)

// ReadAttachment reads part of a file.
var ReadAttachment = declare[ReadAttachmentArgs, AttachmentPage](Operation{
	Name: "read_attachment", Method: http.MethodGet, Path: "/attachments/{id}", ReadOnly: true,
	Description: "A page of an attachment, or of a truncated body given the message's id." + untrustedNotice,
})

// ReadAttachmentArgs selects part of a file.
type ReadAttachmentArgs struct {
	ID     uuid.UUID `json:"id" of:"attachment"`
	Offset int       `json:"offset,omitzero" doc:"characters; negative counts from the end"`
}

// AttachmentPage counts text in characters, and anything else in bytes.
type AttachmentPage struct {
	ID          uuid.UUID         `json:"id"`
	Message     uuid.UUID         `json:"message"`
	Label       Label             `json:"label"`
	SafetyFlags []string          `json:"safety_flags"`
	Type        string            `json:"type"`
	Size        int               `json:"size"`
	Offset      int               `json:"offset"`
	NextOffset  int               `json:"next_offset,omitzero"`
	More        bool              `json:"more"`
	Untrusted   AttachmentContent `json:"untrusted"`

	// Picture travels beside the JSON, as MCP's image content.
	Picture *Picture `json:"-"`
}

// AttachmentContent is the part of a file that a page holds.
type AttachmentContent struct {
	Name   string  `json:"name,omitzero"`
	Text   *string `json:"text,omitzero"`
	Base64 []byte  `json:"base64,omitempty"`
}

// Picture is an image and its media type.
type Picture struct {
	Type string
	Data []byte
}
