package api

import (
	"net/http"

	"github.com/google/uuid"
)

// FilesPath is where files are uploaded and downloaded, under Prefix.
const FilesPath = "/files"

// PagesHeader says whom the pages of a file are for. Without it, they are for a model.
const (
	PagesHeader = "Parley-Pages"
	// LargePages is for a program that saves the file: its exact bytes, in pages that no model could take.
	LargePages = "large"
	// LocalPages is for a model behind parley mcp, which can save the file for it.
	LocalPages = "model"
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
	Find   string    `json:"find,omitzero" doc:"only lines with this text"`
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
	Next        string            `json:"next,omitzero"`
	Untrusted   AttachmentContent `json:"untrusted"`

	// Picture travels beside the JSON, as MCP's image content.
	Picture *Picture `json:"-"`
}

// AttachmentContent is the part of a file that a page holds.
type AttachmentContent struct {
	Name    string  `json:"name,omitzero"`
	Text    *string `json:"text,omitzero"`
	Base64  []byte  `json:"base64,omitempty"`
	Matches []Match `json:"matches,omitzero"`
}

// Match is a line that holds what was looked for, or that part of a long one.
type Match struct {
	Offset int    `json:"offset"`
	Text   string `json:"text"`
}

// Picture is an image and its media type.
type Picture struct {
	Type string
	Data []byte
}
